// Reads the arguments of the extender/v1 verbs. Keys match in any letter case,
// and unknown ones are ignored. An error is InvalidArgument and names the
// field.

#ifndef LODESTONE_SERVER_HTTP_WEBHOOK_ARGS_H_
#define LODESTONE_SERVER_HTTP_WEBHOOK_ARGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "client/cluster.h"
#include "codec/json.h"
#include "extender/verbs.h"
#include "model/object.h"

namespace lodestone {

// Views into the document that it was read from.
struct ExtenderArgs {
  PodPtr pod;
  std::vector<absl::string_view> names;
  // Whether the scheduler sent whole nodes, and so expects them back.
  bool whole_nodes = false;
  // If so, the JSON of each of `names`.
  std::vector<absl::string_view> nodes;
};

struct BindingArgs {
  PodRef pod;
  std::string node;
};

struct PreemptionArgs {
  PodPtr pod;
  std::vector<Victims> candidates;
};

// Applies `read` to a request's body, if that parsed as an object.
template <typename Args>
absl::StatusOr<Args> ReadArgs(const absl::StatusOr<JsonDocument>& body,
                              absl::StatusOr<Args> (*read)(JsonValue)) {
  if (!body.ok()) {
    return Invalid("the body is not JSON: ", body.status().message());
  }
  if (body->root().type() != JsonType::kObject) {
    return Invalid("the body is not a JSON object");
  }
  return read(body->root());
}

absl::StatusOr<ExtenderArgs> ReadExtenderArgs(JsonValue args);
absl::StatusOr<BindingArgs> ReadBindingArgs(JsonValue args);
absl::StatusOr<PreemptionArgs> ReadPreemptionArgs(JsonValue args);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_WEBHOOK_ARGS_H_
