// What the converters of this folder share. An error names the field at fault,
// relative to the message given.

#ifndef LODESTONE_KUBE_CONVERT_PARTS_H_
#define LODESTONE_KUBE_CONVERT_PARTS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "k8s/cluster.pb.h"
#include "k8s/pod.pb.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/spread.h"

namespace lodestone {

using QuantityMap = google::protobuf::Map<std::string, k8s::Quantity>;

// Kubernetes' annotations on claims.
inline constexpr absl::string_view kStorageClassAnnotation =
    "volume.beta.kubernetes.io/storage-class";
inline constexpr absl::string_view kSelectedNodeAnnotation =
    "volume.kubernetes.io/selected-node";
inline constexpr absl::string_view kBindCompletedAnnotation =
    "pv.kubernetes.io/bind-completed";
// What numbers the templates of a Deployment, and of a DaemonSet.
inline constexpr absl::string_view kRevisionAnnotation =
    "deployment.kubernetes.io/revision";
inline constexpr absl::string_view kGenerationAnnotation =
    "deprecated.daemonset.template.generation";

inline constexpr absl::string_view kMachineOwnerAnnotation =
    "cluster.x-k8s.io/owner-name";

// Null if nothing controls the object.
const k8s::OwnerReference* ControllerOf(const k8s::ObjectMeta& metadata);

// Sets what every Object has.
void ReadIdentity(Kind kind, const k8s::ObjectMeta& metadata, Object& object);

// Empty if absent.
absl::string_view FindAnnotation(const k8s::ObjectMeta& metadata,
                                 absl::string_view key);

// No API server would have stored a longer one, and reading it takes memory.
inline absl::Status CheckAnnotationSize(absl::string_view value) {
  if (value.size() <= size_t{256} << 10) return absl::OkStatus();
  return Invalid("is longer than the 256 KiB that Kubernetes allows");
}

Toleration ToToleration(const k8s::Toleration& from);
Taint ToTaint(const k8s::Taint& taint);
TaintSet ToTaints(const google::protobuf::RepeatedPtrField<k8s::Taint>& given);

// A null `selector` matches nothing.
absl::StatusOr<LabelSelector> ToSelector(const k8s::LabelSelector* selector);
NodeTerm ToNodeTerm(const k8s::NodeSelectorTerm& term);
std::vector<NodeTerm> ToNodeTerms(const k8s::NodeSelector& selector);

// Both are as carried by `pod`, whose namespace and labels must be set.
absl::StatusOr<SelectorRef> ToPodSelector(const k8s::PodAffinityTerm& term,
                                          const Pod& pod);
absl::StatusOr<SpreadConstraint> ToSpreadConstraint(
    const k8s::TopologySpreadConstraint& constraint, const Pod& pod);

// Sets the demand and the details of resources, as far as they are readable.
absl::Status ReadDemand(const k8s::Pod& pod, PodSpec& spec);
// The demand as Kubernetes counts a resize from 1.37. Nothing if no
// kubelet has reported on the pod.
std::optional<Demand> DemandByTotals(const k8s::Pod& pod);

// Whether it needs a feature that nodes declare.
inline bool RestartsAllContainers(const k8s::ContainerRestartRule& rule) {
  return rule.action() == "RestartAllContainers";
}
inline bool HasBindOptions(const k8s::VolumeMount& mount) {
  return !mount.bindmountoptions().empty();
}

// Sets spec.service, from the annotation or the owner that `spec` names.
void ReadCattleService(const k8s::ObjectMeta& metadata, const Pod& pod,
                       PodSpec& spec);
// Each adds what it finds to `rules`.
absl::Status ReadCattleRules(const k8s::ObjectMeta& metadata, const Pod& pod,
                             const PodSpec& spec, OwnRules& rules);
absl::Status ReadRulesAnnotation(const k8s::ObjectMeta& metadata,
                                 const Pod& pod, OwnRules& rules,
                                 PodSpec& spec);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_PARTS_H_
