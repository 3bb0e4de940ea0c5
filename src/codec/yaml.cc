#include "codec/yaml.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <istream>
#include <limits>
#include <streambuf>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace lodestone {
namespace {

// Comes with YAML copied from a web page, and is no white space to a parser.
constexpr absl::string_view kNoBreakSpace = "\u00A0";

// How many bytes anchors and aliases may copy, for a text of `size` bytes.
size_t AliasBudget(size_t size) {
  return std::min((size_t{4} << 20) + 64 * size, size_t{1} << 30);
}

bool IsNumber(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
  if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.')) {
    return false;
  }
  std::string digits(text);
  std::erase(digits, '_');
  int64_t integer = 0;
  double real = 0;
  return absl::SimpleAtod(digits, &real) ||
         (absl::StartsWith(digits, "0x") &&
          absl::SimpleHexAtoi(digits, &integer));
}

JsonType TypeOfBare(absl::string_view text) {
  if (ParseYamlBool(text)) return JsonType::kBool;
  return IsNumber(text) ? JsonType::kNumber : JsonType::kString;
}

// yaml-cpp reads the escapes \N and \_ as one Latin-1 byte each. Its input is
// UTF-8, so they are the only stray bytes.
std::string MendEscapes(absl::string_view text) {
  std::string mended;
  while (true) {
    const size_t valid = ValidUtf8Prefix(text);
    mended.append(text.data(), valid);
    if (valid == text.size()) return mended;
    mended += {'\xC2', text[valid]};
    text.remove_prefix(valid + 1);
  }
}

// Lets yaml-cpp read a text without copying it. Writes a comment on the last
// line if that is blank: there, yaml-cpp takes the end of the text for a
// closing quote, so a forgotten one would silently swallow all that follows it.
class ViewBuffer : public std::streambuf {
 public:
  explicit ViewBuffer(absl::string_view text) {
    const size_t last = text.find_last_not_of(" \t");
    // yaml-cpp must be able to put back the first four bytes.
    if (last != absl::string_view::npos && last >= 4 && text[last] == '\n') {
      text = text.substr(0, last + 1);
      tail_ = "#";
    }
    View(text);
  }

 private:
  int_type underflow() override {
    if (tail_.empty()) return traits_type::eof();
    View(std::exchange(tail_, ""));
    return traits_type::to_int_type(*gptr());
  }

  void View(absl::string_view text) {
    char* begin = const_cast<char*>(text.data());  // Never written to.
    setg(begin, begin, begin + text.size());
  }

  absl::string_view tail_;
};

// An exception is the only way to stop yaml-cpp. None leaves this file.
struct Stop {
  absl::Status error;
};

void StopIfError(absl::Status status) {
  if (!status.ok()) throw Stop{std::move(status)};
}

[[noreturn]] void Refuse(size_t offset, absl::string_view cause) {
  throw Stop{ErrorAt(offset, absl::StrCat("invalid YAML: ", cause))};
}

// Turns yaml-cpp's events into tokens, a document at a time.
class TapeBuilder : public YAML::EventHandler {
 public:
  TapeBuilder(size_t size, ValueVisitor visit, ItemTaker take)
      : visit_(visit), take_(take), alias_budget_(AliasBudget(size)) {}

  // Where the latest value began.
  size_t offset() const { return tape_.empty() ? 0 : tape_.back().offset; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp reports empty documents without end.
    if (mark.pos == document_start_) Refuse(mark.pos, "unexpected character");
    document_start_ = mark.pos;
    tape_.clear();
    strings_.clear();
    anchors_.clear();
    kind_ = "";
  }

  void OnDocumentEnd() override {
    const JsonValue root(tape_.data());
    if (!root.is_null()) StopIfError(visit_(root));
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Finish(Begin(mark, anchor, JsonType::kNull));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag,
                YAML::anchor_t anchor, const std::string& text) override {
    const bool bare = tag == "?";
    if (bare && absl::StartsWith(text, kNoBreakSpace) && AwaitsKey()) {
      Refuse(mark.pos, "indented with a no-break space");
    }
    const bool typed = bare || tag == "tag:yaml.org,2002:int" ||
                       tag == "tag:yaml.org,2002:float" ||
                       tag == "tag:yaml.org,2002:bool";
    const Node node =
        Begin(mark, anchor, typed ? TypeOfBare(text) : JsonType::kString);
    const std::string& kept =
        strings_.emplace_back(bare ? text : MendEscapes(text));
    tape_.back().data = kept.data();
    tape_.back().length = static_cast<uint32_t>(kept.size());
    if (bare && text == kMergeKey) tape_.back().data = kMergeKey.data();
    Finish(node);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(mark.pos, "an alias to its own parent");
    const auto& [tokens, height] = found->second;
    CheckNesting(mark, height);
    Charge(mark.pos, tokens);
    const Node node{.index = tape_.size(),
                    .height = height,
                    .strings_before = strings_.size(),
                    .anchors_before = anchors_.size()};
    tape_.insert(tape_.end(), tokens.begin(), tokens.end());
    Finish(node);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/,
                       YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    const bool items = anchor == YAML::NullAnchor && AwaitsRootMember("items");
    Open(mark, anchor, JsonType::kArray);
    open_.back().offer_elements = items;
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/,
                  YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, JsonType::kObject);
  }
  void OnMapEnd() override { Close(); }

 private:
  // A bare `<<` is told from a quoted one by pointing here.
  static constexpr absl::string_view kMergeKey = "<<";

  // A value that is being read.
  struct Node {
    size_t index = 0;  // In tape_.
    YAML::anchor_t anchor = YAML::NullAnchor;
    int height = 0;  // Levels of nesting, from this value down.
    size_t strings_before = 0;
    size_t anchors_before = 0;
    bool offer_elements = false;
    // In a mapping, the key whose value comes next.
    std::optional<absl::string_view> key;
  };
  struct Anchored {
    std::vector<JsonToken> tokens;
    int height = 0;
  };

  bool AwaitsKey() const {
    return !open_.empty() && !open_.back().key &&
           tape_[open_.back().index].type == JsonType::kObject;
  }

  bool AwaitsRootMember(absl::string_view key) const {
    return open_.size() == 1 && open_.front().key == key;
  }

  void CheckNesting(const YAML::Mark& mark, int height) const {
    if (open_.size() + height > kMaxNesting) {
      Refuse(mark.pos,
             absl::StrCat("nested more than ", kMaxNesting, " levels deep"));
    }
  }

  void Charge(size_t offset, const std::vector<JsonToken>& tokens) {
    size_t cost = 0;
    for (const JsonToken& token : tokens) cost += sizeof(token) + token.length;
    if (cost > alias_budget_) Refuse(offset, "aliases expand to too much data");
    alias_budget_ -= cost;
  }

  Node Begin(const YAML::Mark& mark, YAML::anchor_t anchor, JsonType type) {
    tape_.push_back({.offset = static_cast<uint32_t>(mark.pos), .type = type});
    return {.index = tape_.size() - 1,
            .anchor = anchor,
            .strings_before = strings_.size(),
            .anchors_before = anchors_.size()};
  }

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, JsonType type) {
    CheckNesting(mark, 1);
    open_.push_back(Begin(mark, anchor, type));
    open_.back().height = 1;
  }

  void Close() {
    const Node node = open_.back();
    open_.pop_back();
    if (tape_[node.index].type == JsonType::kObject) ResolveKeys(node.index);
    tape_[node.index].span = static_cast<uint32_t>(tape_.size() - node.index);
    Finish(node);
  }

  // Refuses duplicates in the mapping that ends the tape, and expands its `<<`.
  void ResolveKeys(size_t mapping) {
    absl::flat_hash_set<absl::string_view> keys;
    std::optional<size_t> merge;
    for (size_t i = mapping + 1; i < tape_.size(); i += 1 + tape_[i + 1].span) {
      const JsonToken& key = tape_[i];
      if (!keys.insert(key.text()).second) {
        Refuse(key.offset, absl::StrCat("duplicate key ", Quoted(key.text())));
      }
      if (key.data == kMergeKey.data()) merge = i;
    }
    if (!merge) return;

    const auto first = tape_.begin() + static_cast<ptrdiff_t>(*merge);
    const auto last = first + 1 + first[1].span;
    const std::vector<JsonToken> sources(first + 1, last);
    tape_.erase(first, last);
    // The mapping's own keys win, then those of earlier sources.
    for (size_t i = sources[0].type == JsonType::kArray ? 1 : 0;
         i < sources.size(); i += sources[i].span) {
      const JsonToken* source = &sources[i];
      if (source->type != JsonType::kObject) {
        Refuse(source->offset, "<< takes a mapping or a list of mappings");
      }
      for (const JsonToken* key = source + 1; key < source + source->span;) {
        const JsonToken* next = key + 1 + key[1].span;
        if (keys.insert(key->text()).second)
          tape_.insert(tape_.end(), key, next);
        key = next;
      }
    }
  }

  // Hands the complete value that ends the tape to its parent.
  void Finish(const Node& node) {
    const JsonValue value(&tape_[node.index]);
    if (node.anchor != YAML::NullAnchor) {
      Anchored& anchored = anchors_[node.anchor];
      anchored = {
          {tape_.begin() + static_cast<ptrdiff_t>(node.index), tape_.end()},
          node.height};
      Charge(value.offset(), anchored.tokens);
    }
    if (open_.empty()) return;
    if (AwaitsRootMember("kind")) kind_ = value.text();

    Node& parent = open_.back();
    parent.height = std::max(parent.height, node.height + 1);
    if (tape_[parent.index].type == JsonType::kArray) {
      if (parent.offer_elements) parent.offer_elements = Offer(node);
    } else if (parent.key) {
      parent.key.reset();
    } else if (value.is_scalar()) {
      parent.key = value.text();
    } else {
      Refuse(value.offset(), value.is_null()
                                 ? "a key is missing"
                                 : "a key must be text (is this a template?)");
    }
  }

  bool Offer(const Node& item) {
    const absl::StatusOr<bool> taken =
        take_(kind_, JsonValue(&tape_[item.index]));
    StopIfError(taken.status());
    if (!*taken) return false;
    tape_.resize(item.index);
    // An anchor in the item still needs its strings.
    if (anchors_.size() == item.anchors_before) {
      strings_.resize(item.strings_before);
    }
    return true;
  }

  ValueVisitor visit_;
  ItemTaker take_;
  size_t alias_budget_;
  int document_start_ = -1;

  std::vector<JsonToken> tape_;
  std::deque<std::string> strings_;
  std::vector<Node> open_;
  absl::flat_hash_map<YAML::anchor_t, Anchored> anchors_;
  absl::string_view kind_;
};

// yaml-cpp lets through what YAML forbids, and takes some of it for the end.
absl::Status CheckCharacters(absl::string_view text) {
  if (text.size() > std::numeric_limits<int32_t>::max()) {
    return ErrorAt(0, "more than 2 GiB of YAML; use JSON");
  }
  if (const size_t valid = ValidUtf8Prefix(text); valid < text.size()) {
    return ErrorAt(valid, "invalid YAML: the text is not UTF-8");
  }
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<uint8_t>(text[i]);
    if (c < ' ' && c != '\n' && c != '\r' && c != '\t') {
      return ErrorAt(i, absl::StrCat("invalid YAML: control character ",
                                     Quoted(text.substr(i, 1))));
    }
  }
  return absl::OkStatus();
}

// Names a cause that is hard to see, on the line of `offset` or the one before.
absl::string_view HintAt(absl::string_view text, size_t offset) {
  size_t begin = offset;
  for (int i = 0; i < 2 && begin > 0; ++i) {
    begin = text.rfind('\n', begin - 1);
    if (begin == absl::string_view::npos) begin = 0;
  }
  const absl::string_view lines =
      text.substr(0, text.find('\n', offset)).substr(begin);
  if (absl::StrContains(lines, kNoBreakSpace)) return " (a no-break space?)";
  if (absl::StrContains(lines, '\t')) return " (indented with a tab?)";
  if (absl::StrContains(lines, "// ")) return " (a // comment?)";
  if (absl::StrContains(lines, "```")) return " (a Markdown fence?)";
  return "";
}

}  // namespace

absl::Status ReadYaml(absl::string_view text, ValueVisitor visit) {
  return ReadYaml(text, visit, [](absl::string_view, JsonValue) {
    return absl::StatusOr<bool>(false);
  });
}

absl::Status ReadYaml(absl::string_view text, ValueVisitor visit,
                      ItemTaker take) {
  RETURN_IF_ERROR(CheckCharacters(text));
  TapeBuilder builder(text.size(), visit, take);
  try {
    ViewBuffer buffer(text);
    std::istream stream(&buffer);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Stop& stop) {
    return stop.error;
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR ||
        error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      return ErrorAt(builder.offset(), "invalid YAML: a quote is never closed");
    }
    const size_t offset =
        std::min(static_cast<size_t>(error.mark.pos), text.size());
    return ErrorAt(offset, absl::StrCat("invalid YAML: ", error.msg,
                                        HintAt(text, offset)));
  }
  return absl::OkStatus();
}

std::optional<bool> ParseYamlBool(absl::string_view text) {
  if (text.size() > 5) return std::nullopt;
  for (const absl::string_view word : {"true", "True", "TRUE", "yes", "Yes",
                                       "YES", "y", "Y", "on", "On", "ON"}) {
    if (text == word) return true;
  }
  for (const absl::string_view word : {"false", "False", "FALSE", "no", "No",
                                       "NO", "n", "N", "off", "Off", "OFF"}) {
    if (text == word) return false;
  }
  return std::nullopt;
}

}  // namespace lodestone
