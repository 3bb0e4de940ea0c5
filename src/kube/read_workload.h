#ifndef LODESTONE_KUBE_READ_WORKLOAD_H_
#define LODESTONE_KUBE_READ_WORKLOAD_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "codec/json.h"
#include "kube/manifest.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"

namespace lodestone {

// A workload, and the part of its manifest that describes a pod.
struct WorkloadManifest {
  v1::Workload workload;
  JsonValue pod_template;
  // What `pod_template` points into, if not into the manifest.
  std::shared_ptr<const JsonDocument> source;
};

// Reads what a ManifestVisitor is given. A kind that makes no pods gives none,
// and a custom kind gives one for each of its pod templates.
absl::StatusOr<std::vector<WorkloadManifest>> ReadWorkloads(
    absl::string_view kind, JsonValue object, const Warn& unknown_field);

// The field of `workload` that holds `kind`, which this sets. Null if there is
// none.
google::protobuf::Message* FieldFor(Kind kind, v1::Workload& workload);

// Whether it is known that the controller of this custom kind keeps as many
// pods as its manifest says.
bool IsKnownCustomKind(absl::string_view kind);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_READ_WORKLOAD_H_
