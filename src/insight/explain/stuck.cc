#include "insight/explain/stuck.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"
#include "engine/likeness.h"
#include "engine/moves/protections.h"
#include "insight/explain/events.h"
#include "insight/explain/kubelet.h"
#include "insight/scope.h"
#include "insight/simulate/existing.h"
#include "kube/stored.h"
#include "workloads/blueprint.h"

namespace lodestone {
namespace {

// Null if the cluster lacks it, or it is of no kind of workload.
std::optional<Blueprint> LoadBlueprint(const ObjectStore& objects,
                                       const WorkloadId& id) {
  return Blueprint::Load(objects, KindNamed(id.kind.view()), id.ns,
                         id.name.str());
}

// The pods that each workload has.
class Headcount {
 public:
  Headcount(const View& view, const Symbol& ns) : objects_(view.objects()) {
    objects_.ForEach(Kind::kPod, [&](const ObjectPtr& object) {
      const auto& pod = static_cast<const Pod&>(*object);
      if (pod.terminating || (!ns.empty() && pod.ns != ns)) return;
      Count& count = counts_[WorkloadId::Of(objects_, pod)];
      ++count.pods;
      count.newest = std::max(count.newest, pod.created);
    });
  }

  bool IsShort(const WorkloadId& id, const Blueprint& blueprint) const {
    // A rollout may be unable to add a pod, and have all its old ones.
    const auto& conditions =
        blueprint.workload().deployment().status().conditions();
    return CountOf(id).pods < WantedBy(blueprint) ||
           std::ranges::any_of(conditions, [](const auto& each) {
             return each.type() == "ReplicaFailure" && each.status() == "True";
           });
  }

  bool HasGotOver(const Pod& refused) const {
    if (refused.spec->owner_name.empty()) return false;
    const WorkloadId id = WorkloadId::Of(objects_, refused);
    const std::optional<Blueprint> blueprint = LoadBlueprint(objects_, id);
    return blueprint ? !IsShort(id, *blueprint)
                     : CountOf(id).newest > refused.created;
  }

 private:
  struct Count {
    int pods = 0;
    int64_t newest = 0;
  };

  Count CountOf(const WorkloadId& id) const {
    const auto found = counts_.find(id);
    return found == counts_.end() ? Count() : found->second;
  }

  const ObjectStore& objects_;
  absl::flat_hash_map<WorkloadId, Count> counts_;
};

void ListShortWorkloads(const View& view, const Scope& scope,
                        v1::ExplainResponse& response) {
  const Headcount headcount(view, scope.ns);
  std::vector<WorkloadId> found;
  for (const Kind kind :
       {Kind::kDeployment, Kind::kReplicaSet, Kind::kReplicationController,
        Kind::kStatefulSet, Kind::kDaemonSet, Kind::kJob}) {
    view.objects().ForEach(kind, [&](const ObjectPtr& object) {
      const bool is_of_deployment =
          kind == Kind::kReplicaSet &&
          !static_cast<const Controller&>(*object).owner.empty();
      if (is_of_deployment || (!scope.ns.empty() && object->ns != scope.ns))
        return;
      WorkloadId id{object->ns, Symbol(InfoOf(kind).name),
                    Symbol(object->name)};
      const Blueprint blueprint = LoadBlueprint(view.objects(), id).value();
      if (blueprint.has_template() &&
          scope.selector.Matches(
              Labels::From(blueprint.pod_template().metadata().labels())) &&
          headcount.IsShort(id, blueprint))
        found.push_back(std::move(id));
    });
  }
  std::ranges::sort(found, {}, [](const WorkloadId& id) {
    return std::tie(id.ns, id.name, id.kind);
  });
  for (const WorkloadId& id : found) {
    v1::Workload::Reference& named = *response.add_short_of_pods();
    named.set_kind(id.kind.str());
    named.set_namespace_(id.ns.str());
    named.set_name(id.name.str());
  }
}

}  // namespace

std::vector<StuckPod> FindStuckPods(
    const View& view, const Symbol& ns,
    absl::FunctionRef<bool(const Pod&)> wanted) {
  std::vector<PodPtr> pods = view.Pods([&](const Pod& pod) {
    return HasNotStarted(pod) && !pod.terminating && wanted(pod);
  });
  Events events(view);
  if (pods.size() > 1) events.ReadAllOf(ns);
  std::optional<Headcount> headcount;
  for (const ObjectPtr& object : events.evidence()
                                     .Find(Kind::kPod, ns, "")
                                     .value_or(std::vector<ObjectPtr>())) {
    auto pod = std::static_pointer_cast<const Pod>(object);
    if (!wanted(*pod) || pod->terminating ||
        view.index().FindPod(pod->ns, pod->name))
      continue;
    if (!headcount) headcount.emplace(view, ns);
    if (!headcount->HasGotOver(*pod)) pods.push_back(std::move(pod));
  }
  std::ranges::sort(
      pods, {}, [](const PodPtr& pod) { return std::tie(pod->ns, pod->name); });
  std::vector<StuckPod> stuck;
  for (PodPtr& pod : pods) {
    const StartVerdict verdict = JudgeStart(
        view, *pod,
        pod->WasRefused() ? std::vector<EventPtr>() : events.OfPod(*pod));
    if (verdict.is_stuck) stuck.push_back({std::move(pod), verdict.hold});
  }
  return stuck;
}

absl::StatusOr<PodPtr> ListPods(const View& view,
                                const v1::ExplainRequest& request,
                                v1::ExplainResponse& response) {
  ASSIGN_OR_RETURN(const Scope scope,
                   Scope::Of(request.pending(), view.objects()));
  std::vector<StuckPod> pods;
  for (PodPtr& pod : view.Pods([&](const Pod& pod) {
         return pod.pending && !pod.terminating && scope.Contains(pod);
       }))
    pods.push_back({std::move(pod)});
  if (request.include_stuck()) {
    for (StuckPod& stuck : FindStuckPods(view, scope.ns, [&](const Pod& pod) {
           return scope.Contains(pod);
         }))
      pods.push_back(std::move(stuck));
    ListShortWorkloads(view, scope, response);
  }
  absl::flat_hash_map<std::pair<Likeness, absl::string_view>,
                      v1::ExplainResponse::Replicas*>
      groups;
  for (const auto& [pod, hold] : pods) {
    auto*& group = groups[{Likeness::Of(*pod), hold}];
    if (group == nullptr) {
      group = response.add_pending();
      group->set_pod(pod->FullName());
    }
    group->set_count(group->count() + 1);
    if (request.name_every_pod()) group->add_names(pod->FullName());
  }
  return pods.empty() ? nullptr : pods.front().pod;
}

}  // namespace lodestone
