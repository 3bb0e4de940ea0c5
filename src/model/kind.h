#ifndef LODESTONE_MODEL_KIND_H_
#define LODESTONE_MODEL_KIND_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/strings/string_view.h"

namespace lodestone {

// The kinds of object that a snapshot holds.
enum class Kind : uint8_t {
  kNamespace,
  kNode,
  kPod,
  kService,
  kReplicationController,
  kReplicaSet,
  kStatefulSet,
  kPersistentVolumeClaim,
  kPersistentVolume,
  kStorageClass,
  kPodDisruptionBudget,
  kCsiNode,
  kCsiDriver,
  kCsiStorageCapacity,
  kVolumeAttachment,
  kDeviceClass,
  kResourceClaim,
  kResourceSlice,
  kDeviceTaintRule,
  kResourceClaimTemplate,
  kServiceAccount,
  kPriorityClass,
  kRuntimeClass,
  kLimitRange,
  kResourceQuota,
  kDeployment,
  kDaemonSet,
  kJob,
  kCronJob,
  kHorizontalPodAutoscaler,
  kCoschedulingPodGroup,
  kVolcanoPodGroup,
  kNodePool,
  kNodeClaim,
  kAutoscalerStatus,
  kNodeGroup,
  kEvent,
  kKueueWorkload,
  kEc2NodeClass,
  kEksNodeClass,
  kAksNodeClass,
};

// What a kind is needed for.
enum class Need : uint8_t {
  // `serve` decides nothing until it has listed the kind.
  kRequired,
  // The others are optional: what depends on one that is unlisted is not
  // judged.
  kRules,
  kQuestions,
  // No API server serves it.
  kOnlyInFiles,
  // It is read for one question and never watched, so no index holds it.
  kEvidence,
};

struct KindInfo {
  bool is_custom() const { return name.find('.') != name.npos; }
  // What an object has as its `kind`.
  absl::string_view short_name() const {
    return name.substr(0, name.find('.'));
  }

  Kind kind;
  // That of a custom resource ends in its group.
  absl::string_view name;
  absl::string_view api_version;
  absl::string_view resource;
  bool namespaced;
  Need need = Need::kRequired;
};

// In the order of Kind.
inline constexpr std::array<KindInfo, 41> kAllKinds = {{
    {Kind::kNamespace, "Namespace", "v1", "namespaces", false},
    {Kind::kNode, "Node", "v1", "nodes", false},
    {Kind::kPod, "Pod", "v1", "pods", true},
    {Kind::kService, "Service", "v1", "services", true},
    {Kind::kReplicationController, "ReplicationController", "v1",
     "replicationcontrollers", true},
    {Kind::kReplicaSet, "ReplicaSet", "apps/v1", "replicasets", true},
    {Kind::kStatefulSet, "StatefulSet", "apps/v1", "statefulsets", true},
    {Kind::kPersistentVolumeClaim, "PersistentVolumeClaim", "v1",
     "persistentvolumeclaims", true},
    {Kind::kPersistentVolume, "PersistentVolume", "v1", "persistentvolumes",
     false},
    {Kind::kStorageClass, "StorageClass", "storage.k8s.io/v1", "storageclasses",
     false},
    {Kind::kPodDisruptionBudget, "PodDisruptionBudget", "policy/v1",
     "poddisruptionbudgets", true},
    {Kind::kCsiNode, "CSINode", "storage.k8s.io/v1", "csinodes", false,
     Need::kRules},
    {Kind::kCsiDriver, "CSIDriver", "storage.k8s.io/v1", "csidrivers", false,
     Need::kRules},
    {Kind::kCsiStorageCapacity, "CSIStorageCapacity", "storage.k8s.io/v1",
     "csistoragecapacities", true, Need::kRules},
    {Kind::kVolumeAttachment, "VolumeAttachment", "storage.k8s.io/v1",
     "volumeattachments", false, Need::kRules},
    {Kind::kDeviceClass, "DeviceClass", "resource.k8s.io/v1", "deviceclasses",
     false, Need::kRules},
    {Kind::kResourceClaim, "ResourceClaim", "resource.k8s.io/v1",
     "resourceclaims", true, Need::kRules},
    {Kind::kResourceSlice, "ResourceSlice", "resource.k8s.io/v1",
     "resourceslices", false, Need::kRules},
    {Kind::kDeviceTaintRule, "DeviceTaintRule", "resource.k8s.io/v1",
     "devicetaintrules", false, Need::kRules},
    {Kind::kResourceClaimTemplate, "ResourceClaimTemplate",
     "resource.k8s.io/v1", "resourceclaimtemplates", true, Need::kQuestions},
    {Kind::kServiceAccount, "ServiceAccount", "v1", "serviceaccounts", true,
     Need::kQuestions},
    {Kind::kPriorityClass, "PriorityClass", "scheduling.k8s.io/v1",
     "priorityclasses", false, Need::kQuestions},
    {Kind::kRuntimeClass, "RuntimeClass", "node.k8s.io/v1", "runtimeclasses",
     false, Need::kQuestions},
    {Kind::kLimitRange, "LimitRange", "v1", "limitranges", true,
     Need::kQuestions},
    {Kind::kResourceQuota, "ResourceQuota", "v1", "resourcequotas", true,
     Need::kQuestions},
    {Kind::kDeployment, "Deployment", "apps/v1", "deployments", true,
     Need::kQuestions},
    {Kind::kDaemonSet, "DaemonSet", "apps/v1", "daemonsets", true,
     Need::kQuestions},
    {Kind::kJob, "Job", "batch/v1", "jobs", true, Need::kQuestions},
    {Kind::kCronJob, "CronJob", "batch/v1", "cronjobs", true, Need::kQuestions},
    {Kind::kHorizontalPodAutoscaler, "HorizontalPodAutoscaler",
     "autoscaling/v2", "horizontalpodautoscalers", true, Need::kQuestions},
    {Kind::kCoschedulingPodGroup, "PodGroup.scheduling.x-k8s.io",
     "scheduling.x-k8s.io/v1alpha1", "podgroups", true, Need::kRules},
    {Kind::kVolcanoPodGroup, "PodGroup.scheduling.volcano.sh",
     "scheduling.volcano.sh/v1beta1", "podgroups", true, Need::kRules},
    {Kind::kNodePool, "NodePool.karpenter.sh", "karpenter.sh/v1", "nodepools",
     false, Need::kQuestions},
    {Kind::kNodeClaim, "NodeClaim.karpenter.sh", "karpenter.sh/v1",
     "nodeclaims", false, Need::kQuestions},
    {Kind::kAutoscalerStatus, "ConfigMap", "v1", "configmaps", true,
     Need::kQuestions},
    {Kind::kNodeGroup, "NodeGroup.lodestone.scheduling",
     "lodestone.scheduling/v1", "nodegroups", false, Need::kOnlyInFiles},
    {Kind::kEvent, "Event", "v1", "events", true, Need::kEvidence},
    {Kind::kKueueWorkload, "Workload.kueue.x-k8s.io", "kueue.x-k8s.io/v1beta1",
     "workloads", true, Need::kEvidence},
    {Kind::kEc2NodeClass, "EC2NodeClass.karpenter.k8s.aws",
     "karpenter.k8s.aws/v1", "ec2nodeclasses", false, Need::kEvidence},
    {Kind::kEksNodeClass, "NodeClass.eks.amazonaws.com", "eks.amazonaws.com/v1",
     "nodeclasses", false, Need::kEvidence},
    {Kind::kAksNodeClass, "AKSNodeClass.karpenter.azure.com",
     "karpenter.azure.com/v1beta1", "aksnodeclasses", false, Need::kEvidence},
}};

// Those that are listed and watched, and those that an index holds.
inline constexpr std::span<const KindInfo> kKinds =
    std::span(kAllKinds).first(static_cast<size_t>(Kind::kNodeGroup));
inline constexpr std::span<const KindInfo> kIndexedKinds =
    std::span(kAllKinds).first(static_cast<size_t>(Kind::kEvent));

// The one ConfigMap that is read.
inline constexpr absl::string_view kAutoscalerStatusName =
    "cluster-autoscaler-status";

constexpr const KindInfo& InfoOf(Kind kind) {
  return kAllKinds[static_cast<size_t>(kind)];
}

constexpr bool IsReadByRules(Kind kind) {
  return InfoOf(kind).need <= Need::kRules;
}

inline std::optional<Kind> KindNamed(
    absl::string_view name, std::span<const KindInfo> among = kIndexedKinds) {
  for (const KindInfo& info : among) {
    if (info.name == name) return info.kind;
  }
  return std::nullopt;
}

// One value for each kind.
template <typename T>
class PerKind {
 public:
  T& operator[](Kind kind) { return values_[static_cast<size_t>(kind)]; }
  const T& operator[](Kind kind) const {
    return values_[static_cast<size_t>(kind)];
  }

  bool operator==(const PerKind&) const = default;

 private:
  std::array<T, kAllKinds.size()> values_{};
};

using KindSet = PerKind<bool>;

}  // namespace lodestone

#endif  // LODESTONE_MODEL_KIND_H_
