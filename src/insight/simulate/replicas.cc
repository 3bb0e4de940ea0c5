#include "insight/simulate/replicas.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "engine/view.h"
#include "insight/explain/obstacles.h"
#include "insight/gangs.h"
#include "insight/placement.h"
#include "insight/remarks.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/selector.h"
#include "model/storage.h"
#include "rules/framework/claims.h"

namespace lodestone {

void Replicas::Adopt(Replica& replica, PodPtr pod) {
  replica.pod = std::move(pod);
  if (replica.pod->pending || replica.pod->claims)
    replica.obstacles = ObstaclesOf(simulation_->view, *replica.pod, remarks);
  if (!replica.obstacles.empty()) return;
  if (replica.pod->pending) {
    waiting_.push_back(replica.index);
  } else {
    replica.placement = {.node = replica.pod->node_name};
    ++placed_;
  }
}

bool Replicas::Create(Replica& replica) {
  if (!simulation_->view.CheckStopped().ok()) return false;
  absl::StatusOr<PodPtr> pod = maker_->Create(
      replica.index, replica.name, replica.node, *simulation_, remarks);
  if (!pod.ok()) {
    replica.obstacles = {AsSentence(
        absl::StrCat("The pod is never created: ", pod.status().message()))};
    return false;
  }
  replica.pod = *std::move(pod);
  if (!obstacles_)
    obstacles_ = ObstaclesOf(simulation_->view, *replica.pod, remarks);
  replica.obstacles = *obstacles_;
  if (!replica.obstacles.empty()) return true;
  waiting_.push_back(replica.index);
  JoinGang(simulation_->view, *replica.pod);
  return true;
}

void Replicas::Delete(PodPtr& pod) {
  View& view = simulation_->view;
  simulation_->quotas.Refund(*pod);
  Remove(view, *pod);
  for (const Mount& mount :
       pod->claims ? pod->claims->mounts : std::vector<Mount>()) {
    const Claim* claim = FindClaim(view.objects(), pod->ns, mount.claim);
    if (!mount.ephemeral || !claim) continue;
    simulation_->quotas.Refund(*claim);
    view.index().Erase(*claim);
  }
  pod = nullptr;
}

Candidates Replicas::CandidatesOf(const Replica& replica) const {
  const View& view = simulation_->view;
  Candidates candidates = Candidates::ForNew(view, *replica.pod);
  if (!replica.node.empty())
    candidates.nodes = view.nodes().Matching(NodeTerm::Named(replica.node));
  return candidates;
}

bool Replicas::Schedule(Resort resort, const Listener& listener) {
  View& view = simulation_->view;
  const Pod* failed = nullptr;
  return std::erase_if(waiting_, [&](int index) {
           Replica& replica = all[index];
           if ((failed && FailsAlike(*failed, *replica.pod)) ||
               !view.CheckStopped().ok())
             return false;
           std::optional<Placement> placement =
               FindPlacement(view, *replica.pod, CandidatesOf(replica), resort);
           failed = placement ? nullptr : replica.pod.get();
           if (!placement) return false;
           if (listener) listener(replica);
           Place(view, *replica.pod, *placement);
           remarks.NotJudged(placement->unjudged);
           simulation_->victims.insert(simulation_->victims.end(),
                                       placement->victims.begin(),
                                       placement->victims.end());
           replica.placement = std::move(placement);
           ++placed_;
           return true;
         }) > 0;
}

bool Replicas::AnyWaiting(absl::FunctionRef<bool(const Pod&)> test) const {
  const Pod* last = nullptr;
  return std::ranges::any_of(waiting_, [&](int index) {
    const Pod& pod = *all[index].pod;
    if (last && FailsAlike(*last, pod)) return false;
    last = &pod;
    return test(pod);
  });
}

void Replicas::ForgetVictims() {
  if (std::exchange(victims_seen_, simulation_->victims.size()) ==
      simulation_->victims.size())
    return;
  const auto forget = [&](PodPtr& pod) {
    if (pod && !simulation_->view.index().FindPod(pod->ns, pod->name))
      Delete(pod);
  };
  for (Replica& replica : all) {
    forget(replica.old);
    if (replica.placement) forget(replica.pod);
    if (!replica.placement || replica.pod) continue;
    replica.placement.reset();
    --placed_;
  }
  for (PodPtr& pod : surplus) forget(pod);
  std::erase(surplus, nullptr);
}

int Replicas::CountOld() const {
  return static_cast<int>(
      std::ssize(surplus) +
      std::ranges::count_if(
          all, [](const Replica& replica) { return replica.old != nullptr; }));
}

}  // namespace lodestone
