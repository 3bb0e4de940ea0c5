// The workloads that well-known operators make of their custom kinds.

#ifndef LODESTONE_KUBE_OPERATORS_H_
#define LODESTONE_KUBE_OPERATORS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "k8s/pod.pb.h"
#include "model/kind.h"

namespace lodestone {

struct OperatorsWorkload {
  // StatefulSet or Job.
  Kind kind;
  // In JSON, with what bears on placement and on Pod Security.
  std::string manifest;
  // What the operator adds that cannot be told, as a sentence. Empty if
  // nothing.
  std::string not_judged;
};

// `kind` has its group, as in "Prometheus.monitoring.coreos.com".
bool HasKnownOperator(absl::string_view kind);
// For such a kind.
absl::StatusOr<std::vector<OperatorsWorkload>> WorkloadsOfOperator(
    absl::string_view kind, JsonValue object);

// Whether it is the container that reloads the configuration, with the requests
// that the Prometheus operator gives it by default.
bool IsDefaultReloader(const k8s::Container& container);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_OPERATORS_H_
