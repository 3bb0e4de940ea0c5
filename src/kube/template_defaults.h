// What the API server makes of the values of a pod template.

#ifndef LODESTONE_KUBE_TEMPLATE_DEFAULTS_H_
#define LODESTONE_KUBE_TEMPLATE_DEFAULTS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "codec/json.h"

namespace lodestone {

// The member `key` of `object`, which is itself at `parent` or in the list of
// that name.
struct TemplateField {
  absl::string_view parent;
  JsonValue object;
  absl::string_view key;
  JsonValue value;
};

// The same for all spellings of a scalar.
std::string NormalizedText(const TemplateField& field);

// Whether the API server stores the same template without this scalar.
bool IsDefault(const TemplateField& field);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_TEMPLATE_DEFAULTS_H_
