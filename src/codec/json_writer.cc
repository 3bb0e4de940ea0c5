
#include "codec/json_writer.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "codec/number.h"

namespace lodestone {

JsonWriter& JsonWriter::Key(absl::string_view key) {
  String(key);
  out_ += indent_ > 0 ? ": " : ":";
  last_ = Last::kKey;
  return *this;
}

JsonWriter& JsonWriter::String(absl::string_view text) {
  StartValue();
  out_ += '"';
  while (true) {
    const size_t plain =
        std::ranges::find_if(text,
                             [](char c) {
                               return !absl::ascii_isprint(c) || c == '"' ||
                                      c == '\\';
                             }) -
        text.begin();
    out_.append(text.data(), plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const Character next = FirstCharacter(text);
    if (next.code == '\n') {
      out_ += "\\n";
    } else if (!next.valid || next.IsControl()) {
      absl::StrAppend(
          &out_, "\\u",
          absl::Hex(next.valid ? next.code : 0xFFFD, absl::kZeroPad4));
    } else {
      absl::StrAppend(&out_, next.size == 1 ? "\\" : "",
                      text.substr(0, next.size));
    }
    text.remove_prefix(next.size);
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::Time(absl::Time time) {
  return String(
      absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone()));
}

JsonWriter& JsonWriter::Value(JsonValue value) {
  switch (value.type()) {
    case JsonType::kNull:
      return Raw("null");
    case JsonType::kBool:
      return Bool(value.is_true());
    case JsonType::kNumber:
      // JSON has no infinity.
      if (const std::string number = NumberInJson(value.text());
          JsonDocument::Parse(number).ok())
        return Raw(number);
      [[fallthrough]];
    case JsonType::kString:
      return String(value.text());
    case JsonType::kArray:
      BeginArray();
      for (const JsonValue element : value.Elements()) Value(element);
      return EndArray();
    case JsonType::kObject:
      break;
  }
  BeginObject();
  for (const auto& [key, member] : value.Members()) Key(key).Value(member);
  return EndObject();
}

JsonWriter& JsonWriter::Raw(absl::string_view json) {
  StartValue();
  out_.append(json.data(), json.size());
  return *this;
}

void JsonWriter::StartValue() {
  const Last last = std::exchange(last_, Last::kValue);
  if (last == Last::kValue) out_ += ',';
  if (last != Last::kKey) BreakLine();
}

void JsonWriter::BreakLine() {
  if (indent_ > 0) out_.append(1, '\n').append(depth_ * indent_, ' ');
}

JsonWriter& JsonWriter::Open(char bracket) {
  StartValue();
  out_ += bracket;
  ++depth_;
  last_ = Last::kOpening;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  --depth_;
  if (std::exchange(last_, Last::kValue) == Last::kValue) BreakLine();
  out_ += bracket;
  return *this;
}

}  // namespace lodestone
