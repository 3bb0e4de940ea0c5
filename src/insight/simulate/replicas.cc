#include "insight/simulate/replicas.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "engine/view.h"
#include "insight/explain/obstacles.h"
#include "insight/explain/schedulers.h"
#include "insight/placement.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "workloads/caveats.h"
#include "workloads/quotas.h"

namespace lodestone {

void Replicas::Enqueue(Replica& replica) {
  Interned<PodSpec>& spec = as_scheduled_[replica.pod->spec];
  if (!spec)
    spec =
        WithoutOthersResources(simulation_->view, *replica.pod, caveats)->spec;
  if (spec != replica.pod->spec)
    replica.pod = Edited(*replica.pod, [&](PodSpec& own) { own = *spec; });
  backlog_.Add(simulation_->view, {replica.index, replica.pod, replica.node});
}

void Replicas::Adopt(Replica& replica, PodPtr pod) {
  replica.pod = std::move(pod);
  if (replica.pod->pending || replica.pod->claims)
    replica.obstacles = ObstaclesOf(simulation_->view, *replica.pod, caveats);
  if (!replica.obstacles.empty()) return;
  if (replica.pod->pending) {
    Enqueue(replica);
  } else {
    replica.placement = {.node = replica.pod->node_name};
    ++placed_;
  }
}

bool Replicas::Create(Replica& replica) {
  if (!simulation_->view.CheckStopped().ok()) return false;
  absl::StatusOr<PodPtr> pod =
      (replica.index < first_count_ ? first_maker_ : maker_)
          ->Create(replica.index, replica.name, replica.node,
                   simulation_->view.index(), caveats);
  if (!pod.ok()) {
    replica.obstacles = {AsSentence(
        absl::StrCat("The pod is never created: ", pod.status().message()))};
    return false;
  }
  replica.pod = *std::move(pod);
  simulation_->view.replacements().NoteNew(*replica.pod);
  if (!obstacles_)
    obstacles_ = ObstaclesOf(simulation_->view, *replica.pod, caveats);
  replica.obstacles = *obstacles_;
  if (replica.obstacles.empty()) Enqueue(replica);
  return true;
}

void Replicas::Delete(PodPtr& pod) {
  View& view = simulation_->view;
  RefundQuotas(view.index(), *pod);
  Remove(view, *pod);
  for (const Mount& mount :
       pod->claims ? pod->claims->mounts : std::vector<Mount>()) {
    const Claim* claim = FindClaim(view.objects(), pod->ns, mount.claim);
    if (!mount.ephemeral || !claim) continue;
    RefundQuotas(view.index(), *claim);
    view.index().Erase(*claim);
  }
  pod = nullptr;
}

bool Replicas::Schedule(Fallback fallback, const Listener& listener) {
  const auto place = [&](const Backlog::Entry& entry, Placement placement) {
    Replica& replica = all[entry.id];
    if (listener) listener(replica);
    Place(simulation_->view, *replica.pod, placement);
    caveats.NotJudged(placement.unjudged);
    simulation_->victims.insert(simulation_->victims.end(),
                                placement.victims.begin(),
                                placement.victims.end());
    replica.placement = std::move(placement);
    ++placed_;
  };
  return backlog_.Schedule(simulation_->view, {.fallback = fallback}, place);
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
