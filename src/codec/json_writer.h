#ifndef LODESTONE_CODEC_JSON_WRITER_H_
#define LODESTONE_CODEC_JSON_WRITER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "codec/json.h"

namespace lodestone {

// Writes JSON, and places the commas. The caller balances the brackets.
class JsonWriter {
 public:
  // With no spaces for each level, it is all on one line.
  explicit JsonWriter(int indent = 0) : indent_(indent) {}

  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }

  JsonWriter& Key(absl::string_view key);
  // Control characters are escaped, and bytes that are not UTF-8 become U+FFFD.
  JsonWriter& String(absl::string_view text);
  JsonWriter& Int(int64_t value) { return Raw(absl::StrCat(value)); }
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  // In whole seconds, as Kubernetes keeps it.
  JsonWriter& Time(absl::Time time);
  // A value that may have come from YAML.
  JsonWriter& Value(JsonValue value);
  // `json` must be one whole value.
  JsonWriter& Raw(absl::string_view json);

  JsonWriter& Member(absl::string_view key, absl::string_view text) {
    return Key(key).String(text);
  }
  JsonWriter& MemberIfSet(absl::string_view key, absl::string_view text) {
    return text.empty() ? *this : Member(key, text);
  }

  std::string Take() { return std::move(out_); }

 private:
  enum class Last : uint8_t { kKey, kOpening, kValue };

  void StartValue();
  void BreakLine();
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);

  const size_t indent_;
  size_t depth_ = 0;
  Last last_ = Last::kKey;
  std::string out_;
};

}  // namespace lodestone

#endif  // LODESTONE_CODEC_JSON_WRITER_H_
