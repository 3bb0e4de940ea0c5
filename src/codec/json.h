#ifndef LODESTONE_CODEC_JSON_H_
#define LODESTONE_CODEC_JSON_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

enum class JsonType : uint8_t {
  kNull,
  kBool,
  kNumber,
  kString,
  kArray,
  kObject
};

// How deep arrays and objects may nest, in JSON and in YAML.
inline constexpr int kMaxNesting = 200;

// Reads YAML 1.1's words for true and false: also "yes", "Off" and the like.
std::optional<bool> ParseBool(absl::string_view text);

// One entry of a tape, which lists a document's values in the order written.
// An array is followed by its elements, an object by its keys and values.
struct JsonToken {
  // A scalar's text, or the source of an array or object.
  const char* data = nullptr;
  uint32_t length = 0;
  // The tokens of this value, itself included.
  uint32_t span = 1;
  // Where the value starts in the source, in bytes.
  uint64_t offset : 56 = 0;
  JsonType type : 8 = JsonType::kNull;

  absl::string_view text() const { return {data, length}; }
};

// A view of one value of a JsonDocument, which must outlive it. Cheap to copy.
// No accessor fails: on a value of another type each gives an empty result.
class JsonValue {
 public:
  // Null.
  JsonValue() = default;
  explicit JsonValue(const JsonToken* token) : token_(token) {}

  JsonType type() const { return token_->type; }
  bool is_scalar() const { return !is_null() && type() < JsonType::kArray; }
  bool is_null() const { return type() == JsonType::kNull; }
  bool is_true() const {
    return type() == JsonType::kBool && ParseBool(text()) == true;
  }

  // A string's content, or a number or boolean as it was written.
  absl::string_view text() const { return is_scalar() ? token_->text() : ""; }
  // An object's own bytes in the JSON source, for echoing it unchanged.
  // Empty unless it comes from JsonDocument::Parse().
  absl::string_view raw() const;
  // How many elements or members there are. Takes a step for each.
  size_t size() const;
  // Where the value starts in the source, for ErrorAt.
  size_t offset() const { return token_->offset; }

  // The member named `key` in any letter case, as Go reads it; null if absent.
  JsonValue operator[](absl::string_view key) const;

  std::vector<JsonValue> Elements() const;
  std::vector<std::pair<absl::string_view, JsonValue>> Members() const;

  // Both stop at the first error, and return it.
  absl::Status ForEachElement(
      absl::FunctionRef<absl::Status(JsonValue)> visit) const;
  absl::Status ForEachMember(
      absl::FunctionRef<absl::Status(absl::string_view, JsonValue)> visit)
      const;

 private:
  friend class JsonDocument;

  static constexpr JsonToken kAbsent{};

  const JsonToken* token_ = &kAbsent;
};

// A parsed JSON text, which must outlive it.
class JsonDocument {
 public:
  // An error is InvalidArgument, with the line and the cause.
  static absl::StatusOr<JsonDocument> Parse(absl::string_view text);
  // The same, but an error comes from ErrorAt and has no line yet.
  static absl::StatusOr<JsonDocument> ParseFragment(absl::string_view text);

  // A document that outlives `value` and its source.
  static JsonDocument CopyOf(JsonValue value);

  // Stays valid when the document is moved.
  JsonValue root() const {
    return tape_.empty() ? JsonValue() : JsonValue(tape_.data());
  }

 private:
  // A copy of the source, in which strings were unescaped where they stand.
  std::unique_ptr<char[]> strings_;
  std::vector<JsonToken> tape_;
};

}  // namespace lodestone

#endif  // LODESTONE_CODEC_JSON_H_
