// Reads one document after another, in JSON or YAML, into the same values. An
// error, a visitor's included, has an offset but no line yet: see Locate.

#ifndef LODESTONE_CODEC_STREAM_H_
#define LODESTONE_CODEC_STREAM_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/text.h"
#include "codec/json.h"

namespace lodestone {

// The value lasts only for the call.
using ValueVisitor = absl::FunctionRef<absl::Status(JsonValue)>;

// Offered the elements of a document's top-level "items" as they are read,
// until it declines one. Those that it takes are left out of the document, so a
// long list is never in memory at once. `head` has the members before "items".
using ItemTaker =
    std::function<absl::StatusOr<bool>(JsonValue head, JsonValue item)>;

using KeyVisitor = std::function<void(JsonValue key)>;

inline std::string DuplicateKeyWarning(JsonValue key) {
  return absl::StrCat("duplicate key ", Quoted(key.text()),
                      ": the last value counts");
}

struct StreamOptions {
  ItemTaker take;
  // If set, the last of them is the one that a look-up finds. JSON always
  // allows them.
  bool allow_duplicate_keys = false;
  // If set, it hears of each duplicate key, and only the last value is kept.
  KeyVisitor on_duplicate_key;
  // As in `kubectl apply`, a `<<` overrides the keys written before it, a key
  // such as `on` or `0x10` reads as "true" or "16", and a key whose value is
  // null is left out.
  bool keys_as_in_kubectl = false;
};

// Both visit each document of the UTF-8 `text` that is not null.
absl::Status ReadJson(absl::string_view text, ValueVisitor visit,
                      const StreamOptions& options = {});

// Aliases and `<<` merges are expanded. A bare scalar has the type that kubectl
// gives it, and keeps its written text.
absl::Status ReadYaml(absl::string_view text, ValueVisitor visit,
                      const StreamOptions& options = {});

}  // namespace lodestone

#endif  // LODESTONE_CODEC_STREAM_H_
