#ifndef LODESTONE_CODEC_TAPE_BUILDER_H_
#define LODESTONE_CODEC_TAPE_BUILDER_H_

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "codec/json.h"
#include "codec/stream.h"

namespace lodestone {

// Turns a parser's events into tokens, and hands on each document as it ends.
// Deep nesting and alias bombs are refused as soon as they show. An error ends
// the stream.
class TapeBuilder {
 public:
  // A bare `<<` is told from a quoted one by being this very string. It is an
  // array because a literal may have another address in each file.
  static constexpr char kMergeKey[] = "<<";

  // `language` is for errors, and `size` is that of the text.
  TapeBuilder(absl::string_view language, size_t size, ValueVisitor visit,
              StreamOptions options);

  absl::Status Scalar(size_t offset, JsonType type, absl::string_view text,
                      absl::string_view anchor = "");
  absl::Status Alias(size_t offset, absl::string_view anchor);
  absl::Status Open(size_t offset, JsonType type,
                    absl::string_view anchor = "");
  absl::Status Close();

  bool AwaitsKey() const {
    return !open_.empty() && !open_.back().has_key &&
           tape_[open_.back().index].type == JsonType::kObject;
  }
  absl::Status Refuse(size_t offset, absl::string_view cause) const {
    return ErrorAt(offset, absl::StrCat("invalid ", language_, ": ", cause));
  }

 private:
  // A value that is being read.
  struct Node {
    size_t index = 0;  // In tape_.
    std::string anchor;
    int height = 0;  // Levels of nesting, from this value down.
    size_t strings_before = 0;
    size_t anchors_before = 0;
    bool offer_elements = false;
    // In a mapping: whether a value comes next, and whether a key was `<<`.
    bool has_key = false;
    bool merges = false;
  };

  struct Anchored {
    std::vector<JsonToken> tokens;
    int height = 0;
  };

  Node Begin(absl::string_view anchor) const;
  absl::Status CheckNesting(size_t offset, int height) const;
  absl::Status Charge(size_t offset, const std::vector<JsonToken>& tokens);
  // Refuses duplicates in the mapping that ends the tape, and expands its `<<`.
  absl::Status ResolveKeys(size_t mapping);
  absl::Status KeepOneValueForEachKey(size_t mapping);
  // Hands the complete value that ends the tape to its parent.
  absl::Status Finish(const Node& node);
  absl::Status Offer(const Node& item);

  const absl::string_view language_;
  const ValueVisitor visit_;
  const StreamOptions options_;
  // How many more bytes anchors and aliases may copy.
  size_t alias_budget_;
  std::vector<JsonToken> tape_;
  std::deque<std::string> strings_;
  std::vector<Node> open_;
  absl::flat_hash_map<std::string, Anchored> anchors_;
  size_t anchors_seen_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_CODEC_TAPE_BUILDER_H_
