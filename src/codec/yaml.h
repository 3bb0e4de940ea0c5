// Reads YAML into the same values as JSON. All functions are thread-safe.

#ifndef LODESTONE_CODEC_YAML_H_
#define LODESTONE_CODEC_YAML_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"

namespace lodestone {

// The value lasts only for the call.
using ValueVisitor = absl::FunctionRef<absl::Status(JsonValue)>;

// Visits each document of the UTF-8 `text` that is not empty, with aliases and
// `<<` merges expanded. A bare scalar has the type that kubectl gives it, and
// keeps its written text. Duplicate keys, deep nesting and alias bombs are
// errors, which come from ErrorAt.
absl::Status ReadYaml(absl::string_view text, ValueVisitor visit);

// Offered the elements of a document's top-level "items" as they are read,
// until it declines one. Those that it takes are left out of the document, so a
// long list is never in memory at once. `kind` is the document's, if it came
// before the items.
using ItemTaker = absl::FunctionRef<absl::StatusOr<bool>(absl::string_view kind,
                                                         JsonValue item)>;
absl::Status ReadYaml(absl::string_view text, ValueVisitor visit,
                      ItemTaker take);

// Reads YAML 1.1's words for true and false: also "yes", "Off" and the like.
std::optional<bool> ParseYamlBool(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_CODEC_YAML_H_
