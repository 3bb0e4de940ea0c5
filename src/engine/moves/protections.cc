#include "engine/moves/protections.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "engine/moves/budgets.h"
#include "k8s/workloads.pb.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

// That of system-cluster-critical.
constexpr int32_t kCriticalPriority = 2'000'000'000;

// Null if the snapshot lacks it.
const Controller* OwnerOf(const ObjectStore& objects, const Pod& pod) {
  const std::optional<Kind> kind = pod.spec->owner_kind;
  return kind ? objects.Find<Controller>(*kind, pod.ns,
                                         pod.spec->owner_name.view())
              : nullptr;
}

// What tells the pods of one template from those of another.
Symbol RevisionOf(const Pod& pod) {
  static const auto& key = *new Symbol("controller-revision-hash");
  const Symbol* hash = pod.labels.Find(key);
  return hash ? *hash : pod.spec->owner_name;
}

template <typename Message>
int WantedBy(const Controller& owner) {
  const auto message = owner.Parse<Message>();
  return message.spec().has_replicas() ? message.spec().replicas() : 1;
}

// Whether its controller keeps a number of like pods running.
bool IsReplica(const PodSpec& spec) {
  const Symbol& kind = spec.owner_kind_name;
  return kind == "ReplicaSet" || kind == "StatefulSet" ||
         kind == "ReplicationController";
}

}  // namespace

std::string WhyUndrainable(const Node& node) {
  if (node.opt_out.empty()) return "";
  return absl::StrCat("the node has the annotation ", node.opt_out.view());
}

std::string WhyUnevictable(const View& view, const Pod& pod, MayLose may_lose) {
  const PodSpec& spec = *pod.spec;
  const EvictionWishes& wishes = spec.eviction;
  if (spec.tied_to_node) return "the pod belongs to its node";
  if (spec.owner_name.empty()) return "no controller would replace the pod";
  if (!spec.gang.name.empty() || spec.in_scheduling_group)
    return "the pod is a member of a gang";
  if (!wishes.opt_out.empty() &&
      (pod.started == 0 ||
       view.now() - absl::FromUnixSeconds(pod.started) < wishes.opt_out_for))
    return absl::StrCat("the pod has the annotation ", wishes.opt_out.view());
  if (!wishes.local_volume.empty() &&
      may_lose < (wishes.is_empty_dir ? MayLose::kEmptyDirs : MayLose::kAll))
    return absl::StrCat("the pod has local data in the volume ",
                        wishes.local_volume.view());
  if (const auto node = view.nodes().Find(pod.node_name.view())) {
    std::string why = WhyUndrainable(*view.nodes()[*node].node);
    if (!why.empty()) return why;
  }
  return BudgetCharge::Of(view.index(), pod).Refusal();
}

std::string WhyNotReplaced(const ObjectStore& objects, const Pod& pod,
                           const Replacement& replacement) {
  if (const Symbol& node = replacement.pod->node_name; !node.empty())
    return absl::StrCat("the template's spec.nodeName ties the pod to ",
                        node.view());
  absl::Status refusal = replacement.refusal;
  refusal.Update(CheckQuotas(objects, *replacement.pod, &pod));
  if (refusal.ok()) return "";
  return absl::StrCat("the replacement would be refused: ", refusal.message());
}

WorkloadId WorkloadId::Of(const ObjectStore& objects, const Pod& pod) {
  static const auto& hash_key = *new Symbol("pod-template-hash");
  static const auto& deployment = *new Symbol("Deployment");
  const PodSpec& spec = *pod.spec;
  if (const Controller* owner = OwnerOf(objects, pod);
      owner && !owner->owner.empty())
    return {pod.ns, deployment, owner->owner};
  // Without its ReplicaSet, a pod shows its Deployment by the ReplicaSet's
  // name.
  absl::string_view name = spec.owner_name.view();
  const Symbol* hash = pod.labels.Find(hash_key);
  if (hash && absl::ConsumeSuffix(&name, hash->view()) &&
      absl::ConsumeSuffix(&name, "-"))
    return {pod.ns, deployment, Symbol(name)};
  return {pod.ns, spec.owner_kind_name, spec.owner_name};
}

Workloads::Workloads(const View& view) : view_(view) {
  NodeSet troubled = view.nodes().unschedulable();
  for (const auto& [taints, nodes] : view.nodes().taint_sets()) {
    if (std::ranges::any_of(*taints, &Taint::IsOfCondition)) troubled |= nodes;
  }
  view.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    const auto& pod = static_cast<const Pod&>(*object);
    if (pod.terminating || !IsReplica(*pod.spec)) return;
    Replicas& replicas = replicas_[WorkloadId::Of(view.objects(), pod)];
    if (replicas.count++ == 0) replicas.revision = RevisionOf(pod);
    replicas.mixed |= replicas.revision != RevisionOf(pod);
    if (pod.IsReady()) ++replicas.ready;
    const std::optional<NodeId> node = view.nodes().Find(pod.node_name.view());
    replicas.disrupted |= !node || troubled.Contains(*node);
  });
}

Workloads::Replicas Workloads::ReplicasOf(const Pod& pod) const {
  const auto found = replicas_.find(WorkloadId::Of(view_.objects(), pod));
  return found == replicas_.end() ? Replicas() : found->second;
}

std::string Workloads::WhyUnmovable(const Pod& pod) const {
  const PodSpec& spec = *pod.spec;
  if (std::string why = WhyUnevictable(view_, pod); !why.empty()) return why;
  if (!IsReplica(spec))
    return absl::StrCat("the pods of a ", spec.owner_kind_name.view(),
                        " are not moved");
  if (spec.priority >= kCriticalPriority)
    return "the pod is critical to the system";
  const Replicas replicas = ReplicasOf(pod);
  bool rolling = replicas.mixed;
  // The replacement would be of the new revision, though no pod is yet.
  if (const Controller* owner = OwnerOf(view_.objects(), pod);
      owner && owner->kind == Kind::kStatefulSet) {
    const std::string next =
        owner->Parse<k8s::StatefulSet>().status().updaterevision();
    rolling |= !next.empty() && replicas.revision != next;
  }
  if (rolling) return "the workload is in the middle of a rollout";
  if (pod.IsReady() && replicas.ready == 1)
    return "the pod is the workload's only ready replica";
  return "";
}

bool Workloads::IsSettled(const Pod& pod) const {
  const Replicas replicas = ReplicasOf(pod);
  if (replicas.ready < replicas.count) return false;
  const Controller* owner = OwnerOf(view_.objects(), pod);
  if (!owner) return true;
  return replicas.count >= (owner->kind == Kind::kReplicaSet
                                ? WantedBy<k8s::ReplicaSet>(*owner)
                            : owner->kind == Kind::kStatefulSet
                                ? WantedBy<k8s::StatefulSet>(*owner)
                                : WantedBy<k8s::ReplicationController>(*owner));
}

}  // namespace lodestone
