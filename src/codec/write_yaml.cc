#include "codec/write_yaml.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "codec/yaml.h"
#include "yaml-cpp/emitter.h"

namespace lodestone {
namespace {

// Whether every reader, of YAML 1.1 or 1.2, takes `text` for a string unquoted.
bool IsSafeBare(absl::string_view text) {
  return !text.empty() && (absl::ascii_isalpha(text[0]) || text[0] == '/') &&
         text.back() != ':' && !ParseYamlBool(text) &&
         std::all_of(text.begin(), text.end(), absl::ascii_isprint);
}

void EmitString(absl::string_view text, YAML::Emitter& out) {
  if (!IsSafeBare(text)) out << YAML::DoubleQuoted;
  out << std::string(text);
}

absl::Status Emit(JsonValue value, YAML::Emitter& out) {
  if (value.type() >= JsonType::kArray && value.size() == 0) out << YAML::Flow;
  switch (value.type()) {
    case JsonType::kNull:
      out << YAML::Null;
      break;
    case JsonType::kBool:
    case JsonType::kNumber:
      out << std::string(value.text());
      break;
    case JsonType::kString:
      EmitString(value.text(), out);
      break;
    case JsonType::kArray:
      out << YAML::BeginSeq;
      RETURN_IF_ERROR(value.ForEachElement(
          [&](JsonValue element) { return Emit(element, out); }));
      out << YAML::EndSeq;
      break;
    case JsonType::kObject:
      out << YAML::BeginMap;
      RETURN_IF_ERROR(
          value.ForEachMember([&](absl::string_view key, JsonValue member) {
            // Escaped, it could pass the 1,024 characters of a plain key.
            if (key.size() > 250) out << YAML::LongKey;
            EmitString(key, out);
            return Emit(member, out);
          }));
      out << YAML::EndMap;
      break;
  }
  return absl::OkStatus();
}

}  // namespace

std::string WriteYaml(JsonValue value) {
  YAML::Emitter out;
  Emit(value, out).IgnoreError();  // Its visitors never fail.
  return absl::StrCat(absl::string_view(out.c_str(), out.size()), "\n");
}

}  // namespace lodestone
