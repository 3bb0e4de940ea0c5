#ifndef LODESTONE_KUBE_READ_WORKLOAD_H_
#define LODESTONE_KUBE_READ_WORKLOAD_H_

#include "absl/status/statusor.h"
#include "codec/json.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Reads what a ManifestVisitor is given into `workload`. False, with `workload`
// untouched, for a kind that makes no pods.
absl::StatusOr<bool> ReadWorkload(absl::string_view kind, JsonValue object,
                                  v1::Workload& workload);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_READ_WORKLOAD_H_
