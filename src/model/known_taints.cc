#include "model/known_taints.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace lodestone {
namespace {

using Meaning = KnownTaint::Meaning;

// The first row that matches counts.
constexpr auto kKnownTaints = std::to_array<KnownTaint>({
    {"ToBeDeletedByClusterAutoscaler", Meaning::kLeaving, "Cluster Autoscaler",
     "only if the removal fails"},
    {"karpenter.sh/disrupted", Meaning::kLeaving, "Karpenter",
     "only if the removal is called off"},
    {"karpenter.sh/disruption", Meaning::kLeaving, "Karpenter",
     "only if the removal is called off"},
    {"cloud.google.com/impending-node-termination", Meaning::kLeaving, "GKE"},
    {"node.cloudprovider.kubernetes.io/shutdown", Meaning::kLeaving,
     "the cloud controller manager", "when the machine runs again"},
    {"aws-node-termination-handler/*", Meaning::kLeaving,
     "the AWS Node Termination Handler",
     "only if the interruption is called off"},
    {"node.kubernetes.io/out-of-service", Meaning::kUnwell, "an operator",
     "by hand, once the node has recovered"},
    {"node.kubernetes.io/not-ready", Meaning::kUnwell, "the node controller",
     "when the kubelet reports the node ready", "Ready"},
    {"node.kubernetes.io/unreachable", Meaning::kUnwell, "the node controller",
     "when the kubelet reports again", "Ready"},
    {"node.kubernetes.io/memory-pressure", Meaning::kUnwell,
     "the node controller", "when the kubelet has memory to spare",
     "MemoryPressure"},
    {"node.kubernetes.io/disk-pressure", Meaning::kUnwell,
     "the node controller", "when the kubelet has disk space to spare",
     "DiskPressure"},
    {"node.kubernetes.io/pid-pressure", Meaning::kUnwell, "the node controller",
     "when the kubelet has process IDs to spare", "PIDPressure"},
    {"node.kubernetes.io/network-unavailable", Meaning::kUnwell,
     "the node controller",
     "when the CNI agent or the cloud has set up the node's routes",
     "NetworkUnavailable"},
    {"node.cloudprovider.kubernetes.io/uninitialized", Meaning::kUninitialized,
     "the kubelet", "by the cloud controller manager, if that runs"},
    {"node.cluster.x-k8s.io/uninitialized", Meaning::kUninitialized,
     "Cluster API", "when Cluster API has labelled the node"},
    {"karpenter.sh/unregistered", Meaning::kUninitialized, "the kubelet",
     "when Karpenter has registered the node"},
    {"node.cilium.io/agent-not-ready", Meaning::kUninitialized,
     "the node's pool or Cilium's operator",
     "when Cilium's agent runs on the node"},
    {"cni.istio.io/not-ready", Meaning::kUninitialized, "the node's pool",
     "when Istio's CNI agent runs on the node"},
    {"*/agent-not-ready", Meaning::kUninitialized, "the node's pool",
     "when that driver's agent runs on the node"},
    {"startup-taint.cluster-autoscaler.kubernetes.io/*",
     Meaning::kUninitialized, "the node's pool",
     "by whatever sets the node up"},
    {"ignore-taint.cluster-autoscaler.kubernetes.io/*", Meaning::kUninitialized,
     "the node's pool", "by whatever sets the node up"},
    {"readiness.k8s.io/*", Meaning::kUninitialized,
     "the node readiness controller", "when the conditions of its rule hold"},
    {"node-role.kubernetes.io/control-plane", Meaning::kControlPlane,
     "the cluster's installer"},
    {"node-role.kubernetes.io/controlplane", Meaning::kControlPlane,
     "the cluster's installer"},
    {"node-role.kubernetes.io/master", Meaning::kControlPlane,
     "the cluster's installer"},
    {"node-role.kubernetes.io/etcd", Meaning::kControlPlane,
     "the cluster's installer"},
    {"eks.amazonaws.com/compute-type", Meaning::kServerless, "Fargate"},
    {"virtual-kubelet.io/provider", Meaning::kServerless, "a virtual kubelet"},
    {"kubernetes.io/arch", Meaning::kOtherPlatform, "the node's pool"},
    {"kubernetes.io/os", Meaning::kOtherPlatform, "the node's pool"},
    {"node.kubernetes.io/os", Meaning::kOtherPlatform, "the node's pool"},
    {"node.kubernetes.io/unschedulable", Meaning::kCordoned,
     "the node controller", "by kubectl uncordon"},
    {"*/gpu", Meaning::kDevice, "the node's pool"},
    {"google.com/tpu", Meaning::kDevice, "the node's pool"},
    {"aws.amazon.com/neuron", Meaning::kDevice, "the node's pool"},
    {"CriticalAddonsOnly", Meaning::kSetAside, "the node's pool"},
    {"kubernetes.azure.com/scalesetpriority", Meaning::kSetAside, "AKS"},
    {"sandbox.gke.io/runtime", Meaning::kSetAside, "GKE"},
    {"DeletionCandidateOfClusterAutoscaler", Meaning::kSetAside,
     "Cluster Autoscaler", "when the node is needed again"},
});

bool MatchesKey(absl::string_view pattern, absl::string_view key) {
  if (absl::ConsumePrefix(&pattern, "*")) return absl::EndsWith(key, pattern);
  if (absl::ConsumeSuffix(&pattern, "*")) return absl::StartsWith(key, pattern);
  return key == pattern;
}

bool Means(Meaning meaning, const Symbol& key) {
  const KnownTaint* known = FindKnownTaint(key.view());
  return known && known->meaning == meaning;
}

}  // namespace

const KnownTaint* FindKnownTaint(absl::string_view key) {
  const auto* found = std::ranges::find_if(
      kKnownTaints,
      [&](const KnownTaint& row) { return MatchesKey(row.key, key); });
  return found == kKnownTaints.end() ? nullptr : found;
}

bool NodeIs(Meaning meaning, const Node& node) {
  if (node.taints && std::ranges::any_of(*node.taints, [&](const Taint& taint) {
        return taint.KeepsPodsOff() && Means(meaning, taint.key);
      }))
    return true;
  switch (meaning) {
    case Meaning::kLeaving:
      return node.terminating;
    case Meaning::kUnwell:
      return !node.troubles.empty();
    case Meaning::kCordoned:
      return node.unschedulable;
    case Meaning::kControlPlane:
      // Its roles are labels too, under the keys of the taints.
      return std::ranges::any_of(node.labels, [&](const Label& label) {
        return Means(meaning, label.first);
      });
    default:
      return false;
  }
}

}  // namespace lodestone
