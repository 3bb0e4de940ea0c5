#include "codec/write_yaml.h"

#include <glog/logging.h>
#include <yaml.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace lodestone {
namespace {

// Whether every reader, of YAML 1.1 or 1.2, takes `text` for a string unquoted,
// if libyaml sees no reason to quote it either.
bool IsSafeBare(absl::string_view text) {
  return !text.empty() && (absl::ascii_isalpha(text[0]) || text[0] == '/') &&
         text.back() != ':' && !ParseBool(text) &&
         !absl::EqualsIgnoreCase(text, "null") &&
         std::ranges::all_of(text, absl::ascii_isprint);
}

int AddScalar(absl::string_view text, bool bare, yaml_document_t& document) {
  return yaml_document_add_scalar(
      &document, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
      static_cast<int>(text.size()),
      bare ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

// Returns the id of the value's node.
int Add(JsonValue value, yaml_document_t& document) {
  if (value.type() < JsonType::kArray) {
    const absl::string_view text = value.is_null() ? "null" : value.text();
    return AddScalar(
        text, value.type() != JsonType::kString || IsSafeBare(text), document);
  }
  const int node = value.type() == JsonType::kArray
                       ? yaml_document_add_sequence(&document, nullptr,
                                                    YAML_ANY_SEQUENCE_STYLE)
                       : yaml_document_add_mapping(&document, nullptr,
                                                   YAML_ANY_MAPPING_STYLE);
  for (const JsonValue element : value.Elements())
    yaml_document_append_sequence_item(&document, node, Add(element, document));
  for (const auto& [key, member] : value.Members()) {
    const int key_node = AddScalar(key, IsSafeBare(key), document);
    yaml_document_append_mapping_pair(&document, node, key_node,
                                      Add(member, document));
  }
  return node;
}

int Append(void* text, unsigned char* bytes, size_t size) {
  static_cast<std::string*>(text)->append(bytes, bytes + size);
  return 1;
}

}  // namespace

std::string WriteYaml(JsonValue value) {
  yaml_document_t document;
  CHECK(yaml_document_initialize(&document, nullptr, nullptr, nullptr,
                                 /*start_implicit=*/1, /*end_implicit=*/1));
  Add(value, document);
  std::string text;
  yaml_emitter_t emitter;
  CHECK(yaml_emitter_initialize(&emitter));
  yaml_emitter_set_output(&emitter, Append, &text);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  // This frees the document.
  CHECK(yaml_emitter_dump(&emitter, &document)) << emitter.problem;
  yaml_emitter_delete(&emitter);
  return text;
}

}  // namespace lodestone
