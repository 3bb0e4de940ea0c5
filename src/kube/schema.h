// Holds a manifest against all the fields that Kubernetes has for its kind, and
// not only those that Lodestone reads.

#ifndef LODESTONE_KUBE_SCHEMA_H_
#define LODESTONE_KUBE_SCHEMA_H_

#include "absl/status/status.h"
#include "codec/json.h"
#include "kube/manifest.h"

namespace lodestone {

// `type` is a kind, or a part of one such as "PodTemplateSpec". One that the
// schema lacks passes. It is an error if a key is a slip for a known one,
// stands at the wrong depth, or has a value of the wrong type. Any other
// unknown key may be of a newer Kubernetes, and goes to `unknown`.
absl::Status CheckFields(absl::string_view type, JsonValue value,
                         const Warn& unknown);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_SCHEMA_H_
