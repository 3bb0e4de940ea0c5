
#include "codec/tape_builder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/number.h"

namespace lodestone {

TapeBuilder::TapeBuilder(absl::string_view language, size_t size,
                         ValueVisitor visit, StreamOptions options)
    : language_(language),
      visit_(visit),
      options_(std::move(options)),
      alias_budget_(std::min((size_t{4} << 20) + 64 * size, size_t{1} << 30)) {}

absl::Status TapeBuilder::Scalar(size_t offset, JsonType type,
                                 absl::string_view text,
                                 absl::string_view anchor) {
  const Node node = Begin(anchor);
  if (options_.keys_as_in_kubectl && AwaitsKey() && type == JsonType::kBool) {
    text = ParseBool(text) == true ? "true" : "false";
  } else if (options_.keys_as_in_kubectl && AwaitsKey() &&
             type == JsonType::kNumber) {
    text = strings_.emplace_back(NumberInJson(text));
  } else if (text.data() != kMergeKey) {
    text = strings_.emplace_back(text);
  }
  tape_.push_back({.data = text.data(),
                   .length = static_cast<uint32_t>(text.size()),
                   .offset = offset,
                   .type = type});
  return Finish(node);
}

absl::Status TapeBuilder::Alias(size_t offset, absl::string_view anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    const bool open = std::ranges::count(open_, anchor, &Node::anchor) > 0;
    return Refuse(offset,
                  open ? "an alias to its own parent"
                       : "an alias to the unknown anchor " + Quoted(anchor));
  }
  const auto& [tokens, height] = found->second;
  RETURN_IF_ERROR(CheckNesting(offset, height));
  RETURN_IF_ERROR(Charge(offset, tokens));
  Node node = Begin("");
  node.height = height;
  tape_.insert(tape_.end(), tokens.begin(), tokens.end());
  return Finish(node);
}

absl::Status TapeBuilder::Open(size_t offset, JsonType type,
                               absl::string_view anchor) {
  RETURN_IF_ERROR(CheckNesting(offset, 1));
  Node node = Begin(anchor);
  node.height = 1;
  node.offer_elements = options_.take && type == JsonType::kArray &&
                        anchor.empty() && open_.size() == 1 &&
                        open_.back().has_key && tape_.back().text() == "items";
  open_.push_back(std::move(node));
  tape_.push_back({.offset = offset, .type = type});
  return absl::OkStatus();
}

absl::Status TapeBuilder::Close() {
  const Node node = std::move(open_.back());
  open_.pop_back();
  if (tape_[node.index].type == JsonType::kObject &&
      (node.merges || !options_.allow_duplicate_keys ||
       options_.on_duplicate_key)) {
    RETURN_IF_ERROR(ResolveKeys(node.index));
  }
  tape_[node.index].span = static_cast<uint32_t>(tape_.size() - node.index);
  return Finish(node);
}

TapeBuilder::Node TapeBuilder::Begin(absl::string_view anchor) const {
  return {.index = tape_.size(),
          .anchor = std::string(anchor),
          .strings_before = strings_.size(),
          .anchors_before = anchors_seen_};
}

absl::Status TapeBuilder::CheckNesting(size_t offset, int height) const {
  if (open_.size() + height <= kMaxNesting) return absl::OkStatus();
  return Refuse(offset,
                absl::StrCat("nested more than ", kMaxNesting, " levels deep"));
}

absl::Status TapeBuilder::Charge(size_t offset,
                                 const std::vector<JsonToken>& tokens) {
  size_t cost = 0;
  for (const JsonToken& token : tokens) cost += sizeof(token) + token.length;
  if (cost > alias_budget_)
    return Refuse(offset, "aliases expand to too much data");
  alias_budget_ -= cost;
  return absl::OkStatus();
}

absl::Status TapeBuilder::ResolveKeys(size_t mapping) {
  absl::flat_hash_set<absl::string_view> keys;
  bool plain = true;
  for (size_t i = mapping + 1; i < tape_.size(); i += 1 + tape_[i + 1].span) {
    const JsonToken& key = tape_[i];
    if (options_.keys_as_in_kubectl && tape_[i + 1].type == JsonType::kNull)
      plain = false;
    if (key.data == kMergeKey) {
      plain = false;
    } else if (!keys.insert(key.text()).second) {
      plain = false;
      if (options_.on_duplicate_key) {
        options_.on_duplicate_key(JsonValue(&key));
      } else if (!options_.allow_duplicate_keys) {
        return Refuse(key.offset, "duplicate key " + Quoted(key.text()));
      }
    }
  }
  return plain ? absl::OkStatus() : KeepOneValueForEachKey(mapping);
}

absl::Status TapeBuilder::KeepOneValueForEachKey(size_t mapping) {
  const std::vector<JsonToken> written(
      tape_.begin() + static_cast<ptrdiff_t>(mapping) + 1, tape_.end());
  const auto next = [](const JsonToken* key) { return key + 1 + key[1].span; };
  std::vector<const JsonToken*> members;
  absl::flat_hash_map<absl::string_view, size_t> places;
  const auto put = [&](const JsonToken* key, bool overrides) {
    const auto [place, is_new] =
        places.try_emplace(key->text(), members.size());
    if (is_new) members.push_back(key);
    if (overrides) members[place->second] = key;
  };
  for (const JsonToken* key = written.data();
       key < written.data() + written.size(); key = next(key)) {
    if (key->data != kMergeKey) {
      put(key, true);
      continue;
    }
    // Of several sources, the earliest wins.
    absl::flat_hash_set<absl::string_view> merged;
    for (const JsonToken* source =
             key + (key[1].type == JsonType::kArray ? 2 : 1);
         source < next(key); source += source->span) {
      if (source->type != JsonType::kObject)
        return Refuse(source->offset,
                      "<< takes a mapping or a list of mappings");
      for (const JsonToken* inner = source + 1; inner < source + source->span;
           inner = next(inner)) {
        if (merged.insert(inner->text()).second)
          put(inner, options_.keys_as_in_kubectl);
      }
    }
  }
  tape_.resize(mapping + 1);
  for (const JsonToken* key : members) {
    if (options_.keys_as_in_kubectl && key[1].type == JsonType::kNull) continue;
    tape_.insert(tape_.end(), key, next(key));
  }
  return absl::OkStatus();
}

absl::Status TapeBuilder::Finish(const Node& node) {
  const JsonValue value(&tape_[node.index]);
  if (open_.empty()) {
    if (!value.is_null()) RETURN_IF_ERROR(visit_(value));
    tape_.clear();
    strings_.clear();
    anchors_.clear();
    return absl::OkStatus();
  }
  if (!node.anchor.empty()) {
    Anchored& anchored = anchors_[node.anchor];
    anchored = {
        {tape_.begin() + static_cast<ptrdiff_t>(node.index), tape_.end()},
        node.height};
    ++anchors_seen_;
    RETURN_IF_ERROR(Charge(value.offset(), anchored.tokens));
  }
  Node& parent = open_.back();
  parent.height = std::max(parent.height, node.height + 1);
  if (parent.offer_elements) return Offer(node);
  if (tape_[parent.index].type == JsonType::kArray) return absl::OkStatus();
  parent.has_key = !parent.has_key;
  if (!parent.has_key) return absl::OkStatus();
  parent.merges |= value.text().data() == kMergeKey;
  if (value.is_scalar()) return absl::OkStatus();
  return Refuse(value.offset(),
                value.is_null() ? "a key is missing"
                                : "a key must be text (is this a template?)");
}

absl::Status TapeBuilder::Offer(const Node& item) {
  Node& list = open_.back();
  // For now the document ends before the list's key.
  tape_.front().span = static_cast<uint32_t>(list.index - 1);
  ASSIGN_OR_RETURN(
      list.offer_elements,
      options_.take(JsonValue(tape_.data()), JsonValue(&tape_[item.index])));
  if (!list.offer_elements) return absl::OkStatus();
  tape_.resize(item.index);
  // An anchor in the item still needs its strings.
  if (anchors_seen_ == item.anchors_before)
    strings_.resize(item.strings_before);
  return absl::OkStatus();
}

}  // namespace lodestone
