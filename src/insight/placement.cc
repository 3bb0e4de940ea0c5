#include "insight/placement.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "base/symbol.h"
#include "engine/decision.h"
#include "engine/victims.h"
#include "engine/view.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/object_store.h"
#include "index/savepoint.h"
#include "insight/gangs.h"
#include "lodestone/v1/insight.pb.h"
#include "model/devices.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "model/taint.h"
#include "rules/framework/claims.h"
#include "rules/framework/findings.h"
#include "rules/framework/rule.h"
#include "rules/taint_toleration.h"

namespace lodestone {
namespace {

// The ages at which the pod's rules relax, which it has yet to reach.
std::set<absl::Duration> AgesAhead(const Pod& pod, absl::Time now) {
  std::set<absl::Duration> ages;
  if (!pod.spec->own_rules) return ages;
  pod.spec->own_rules->ForEachClause([&](const Clause& clause) {
    if (clause.RequiredAt(pod.AgeAt(now)) &&
        clause.relax_after != absl::InfiniteDuration())
      ages.insert(absl::Ceil(clause.relax_after, absl::Seconds(1)));
  });
  return ages;
}

std::optional<Placement> Preempt(View& view, Decision& decision,
                                 const Candidates& candidates) {
  const Pod& pod = decision.incoming().pod();
  if (!pod.spec->may_preempt || !pod.node_name.empty() ||
      !view.index().HasPodBelow(pod.spec->priority))
    return std::nullopt;
  const std::optional<Eviction> eviction =
      FindMildestEviction(decision, candidates.nodes);
  if (!eviction) return std::nullopt;
  Placement placement{.node = view.nodes()[eviction->node].name};
  const Savepoint without(view.index());
  for (const Pod* victim : eviction->victims) {
    placement.victims.push_back(victim->On(placement.node));
    view.index().Lift(*victim);
  }
  placement.unjudged =
      decision.Check(candidates.rules, NodeSet::Of(eviction->node))
          .UnjudgedOn(eviction->node);
  return placement;
}

const Pod* ReservationInGang(View& view, const Pod& pod) {
  const Pod* assumed = view.options().KeepsGangOf(*pod.spec)
                           ? view.index().FindAssumed(pod)
                           : nullptr;
  return view.index().held().contains(assumed) ? nullptr : assumed;
}

void ReleaseVolumes(View& view, const Pod& pod) {
  const ObjectStore& objects = view.objects();
  for (const Mount& mount : pod.claims->mounts) {
    const Claim* claim = FindClaim(objects, pod.ns, mount.claim);
    if (!claim) continue;
    const auto others = view.index().Mounting(pod.ns, mount.claim);
    if (std::ranges::count(others, pod.node_name, &Pod::node_name) == 0) {
      for (const auto* attachment : objects.InGroup<VolumeAttachment>(
               Kind::kVolumeAttachment, pod.node_name)) {
        if (attachment->volume == claim->volume)
          view.index().Erase(*attachment);
      }
    }
    if (!mount.ephemeral) continue;
    Claim fresh = *claim;
    fresh.volume.clear();
    fresh.bound = false;
    fresh.selected_node = Symbol();
    fresh.owner_uid.reset();
    PutClaim(view, fresh);
  }
}

// A claim is deallocated when its last pod goes.
void FreeDevices(View& view, const Pod& pod) {
  std::vector<ObjectPtr> changed;
  const Symbol name(pod.name);
  view.objects().ForEach(Kind::kResourceClaim, [&](const ObjectPtr& object) {
    const auto& claim = static_cast<const ResourceClaim&>(*object);
    if (claim.ns != pod.ns || std::ranges::count(claim.reserved_for, name) == 0)
      return;
    auto freed = std::make_shared<ResourceClaim>(claim);
    std::erase(freed->reserved_for, name);
    if (freed->reserved_for.empty()) freed->allocation.reset();
    changed.push_back(std::move(freed));
  });
  for (ObjectPtr& object : changed) view.index().Upsert(std::move(object));
}

}  // namespace

Candidates Candidates::ForNew(const View& view, const Pod& pod) {
  Candidates candidates = Whole(view);
  const std::optional<NodeId> named = view.nodes().Find(pod.node_name.view());
  if (!named) return candidates;
  const TaintSet& taints = view.nodes()[*named].node->taints;
  const bool evicted =
      taints && std::ranges::any_of(*taints, [&](const Taint& taint) {
        return taint.effect == Effect::kNoExecute &&
               pod.spec->IsKeptOffBy(taint);
      });
  std::erase_if(candidates.rules, [&](const Rule* rule) {
    return rule == &kTaintToleration ? !evicted : !rule->kubelet_checks;
  });
  return candidates;
}

void Placement::WriteTo(v1::SimulateResponse::Placement& to) const {
  to.set_node_name(node.str());
  for (const PodPtr& victim : victims) to.add_victims(victim->FullName());
  to.set_after_seconds(
      absl::ToInt64Seconds(absl::Ceil(wait, absl::Seconds(1))));
}

bool FailsAlike(const Pod& a, const Pod& b) {
  const auto is_nominee = [](const Pod& pod) {
    return pod.pending && !pod.pending->nominated_node.empty();
  };
  if (a.spec != b.spec || a.ns != b.ns || is_nominee(a) || is_nominee(b) ||
      (a.spec->own_rules && a.created != b.created))
    return false;
  // The members of a gang fail together.
  return !a.spec->gang.name.empty() ||
         (a.labels == b.labels && a.claims == b.claims);
}

std::optional<Placement> FindPlacement(View& view, const Pod& pod,
                                       const Candidates& candidates,
                                       Resort resort) {
  if (const Pod* reserved = ReservationInGang(view, pod))
    return Placement{.node = reserved->node_name};
  if (std::optional<GangVerdict> gang = JudgeGang(view, pod, resort))
    return std::move(gang->placement);
  Decision decision = view.Decide(pod);
  const bool whole = candidates.rules.size() == AllRules().size() &&
                     candidates.nodes.size() > 1;
  const Findings findings =
      whole ? decision.FindFeasible(candidates.nodes)
            : decision.Check(candidates.rules, candidates.nodes);
  if (const std::optional<NodeId> node = decision.Choose(findings))
    return Placement{.node = view.nodes()[*node].name,
                     .unjudged = findings.UnjudgedOn(*node)};
  if (resort == Resort::kNothing) return std::nullopt;
  std::optional<Placement> placement = Preempt(view, decision, candidates);
  if (placement || resort == Resort::kPreemption) return placement;
  for (const absl::Duration age : AgesAhead(pod, view.now())) {
    Pod older = pod;
    older.created = absl::ToUnixSeconds(view.now() - age);
    placement = FindPlacement(view, older, candidates, Resort::kPreemption);
    if (!placement) continue;
    placement->wait = age - pod.AgeAt(view.now());
    break;
  }
  return placement;
}

void Place(View& view, const Pod& pod, const Placement& placement) {
  for (const PodPtr& victim : placement.victims) Remove(view, *victim);
  for (const auto& [member, node] : placement.gang)
    Reserve(view, *member, node);
  if (!ReservationInGang(view, pod)) Reserve(view, pod, placement.node);
  view.index().Forget(pod);
  view.index().Upsert(pod.On(placement.node));
  view.Tick();
}

void Reserve(View& view, const Pod& pod, const Symbol& node) {
  for (ObjectPtr& object :
       view.Decide(pod).Takes(view.nodes().Find(node.view()).value()))
    view.index().Upsert(std::move(object));
  view.index().Assume(pod.On(node));
}

void Remove(View& view, const Pod& pod) {
  const Index::Change change = view.index().Erase(pod);
  view.index().Forget(pod);
  if (!change.before) return;
  const auto& gone = static_cast<const Pod&>(*change.before);
  if (gone.claims) ReleaseVolumes(view, gone);
  if ((gone.claims && !gone.claims->devices.empty()) ||
      !gone.spec->demand.requests.extended.empty())
    FreeDevices(view, gone);
}

void PutClaim(View& view, const Claim& claim) {
  const ObjectStore& objects = view.objects();
  std::vector<ObjectPtr> changed;
  if (!WaitsForConsumer(objects, claim)) {
    std::vector<const Volume*> volumes = VolumesFor(objects, claim);
    std::erase_if(volumes, [&](const Volume* volume) {
      return !claim.volume.empty() && volume->name != claim.volume;
    });
    const StorageClass* storage_class = ClassOf(objects, claim);
    if (!volumes.empty()) {
      BindClaim(claim, *volumes.front(), changed);
    } else if (claim.volume.empty() && storage_class &&
               storage_class->provisions()) {
      Volume volume =
          NewVolume(claim, *storage_class, storage_class->allowed_topologies);
      volume.guessed = true;
      BindClaim(claim, std::move(volume), changed);
    }
  }
  if (changed.empty()) changed.push_back(std::make_shared<Claim>(claim));
  for (ObjectPtr& object : changed) view.index().Upsert(std::move(object));
}

}  // namespace lodestone
