#ifndef LODESTONE_BASE_JSON_H_
#define LODESTONE_BASE_JSON_H_

#include <cstdint>
#include <memory>
#include <string>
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

struct JsonToken;

// A view of one value of a JsonDocument, which must outlive it. Cheap to copy.
// No accessor fails: on a value of another type each gives an empty result.
class JsonValue {
 public:
  // Null.
  JsonValue() = default;

  JsonType type() const;
  bool is_null() const { return type() == JsonType::kNull; }
  // A string's content, or a number or boolean as it was written.
  absl::string_view text() const;
  // An object's own bytes in the JSON source, for echoing it unchanged.
  absl::string_view raw() const;
  // How many elements or members there are.
  size_t size() const;

  // The member named `key` in any letter case, as Go reads it; null if absent.
  JsonValue operator[](absl::string_view key) const;

  // Both stop at the first error, and return it.
  absl::Status ForEachElement(
      absl::FunctionRef<absl::Status(JsonValue)> visit) const;
  absl::Status ForEachMember(
      absl::FunctionRef<absl::Status(absl::string_view, JsonValue)> visit)
      const;

 private:
  const JsonToken* token_ = nullptr;
};

// A parsed JSON text, which must outlive it.
class JsonDocument {
 public:
  // An error is InvalidArgument, with the line and the cause.
  static absl::StatusOr<JsonDocument> Parse(absl::string_view text);

  JsonValue root() const;
};

// Appends `text` as a quoted JSON string.
void AppendJsonString(absl::string_view text, std::string& out);

}  // namespace lodestone

#endif  // LODESTONE_BASE_JSON_H_
