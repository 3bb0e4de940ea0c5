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
#include "engine/likeness.h"
#include "engine/stand_in.h"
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
#include "workloads/admit.h"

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
    PutClaim(view.index(), fresh);
  }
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
  for (const auto* pods : {&leaving, &victims}) {
    for (const PodPtr& victim : *pods) to.add_victims(victim->FullName());
  }
  to.set_after_seconds(
      absl::ToInt64Seconds(absl::Ceil(wait, absl::Seconds(1))));
}

bool FailsAlike(const View& view, const Pod& a, const Pod& b) {
  if (a.spec != b.spec || a.ns != b.ns) return false;
  return WaitsWithGang(view.index(), view.options(), a) ||
         Likeness::Of(a) == Likeness::Of(b);
}

Placement Foresee(View& view, const Pod& pod, absl::FunctionRef<Plan()> plan) {
  Plan planned = plan();
  if (planned.action == Plan::Action::kAwaitVictims) {
    const Savepoint without(view.index());
    std::vector<PodPtr> leaving = planned.Victims();
    // Members that share a node await the same pods.
    std::erase_if(leaving, [&](const PodPtr& victim) {
      return !view.index().Erase(*victim).before;
    });
    Placement later = leaving.empty() ? Placement() : Foresee(view, pod, plan);
    later.leaving.insert(later.leaving.begin(), leaving.begin(), leaving.end());
    return later;
  }

  Placement placement{.victims = planned.Victims(),
                      .unjudged = std::move(planned.unjudged),
                      .assignments = std::move(planned.assignments)};
  std::erase_if(placement.assignments, [](const Plan::Assignment& each) {
    return IsStandIn(*each.pod);
  });
  for (const Plan::Assignment& each : placement.assignments) {
    if (each.pod->name == pod.name) placement.node = each.node;
  }
  return placement;
}

std::optional<Placement> FindPlacement(View& view, const Pod& pod,
                                       const Candidates& candidates,
                                       Fallback fallback) {
  if (const Pod* reserved = ReservationInGang(view, pod))
    return Placement{.node = reserved->node_name};
  if (std::optional<GangVerdict> gang = JudgeGang(view, pod, fallback))
    return std::move(gang->placement);
  const PodPtr shared = std::make_shared<Pod>(pod);
  if (candidates.rules.size() < AllRules().size()) {
    Decision decision = view.Decide(pod);
    const Findings findings =
        decision.Check(candidates.rules, candidates.nodes);
    if (findings.passed().empty()) return std::nullopt;
    return Placement{.node = pod.node_name,
                     .unjudged = findings.UnjudgedOn(findings.passed()),
                     .assignments = {{shared, pod.node_name}}};
  }
  const PlanOptions options{
      .if_unjudged = IfUnjudged::kPass,
      .may_evict = fallback != Fallback::kNone && pod.node_name.empty(),
      .nodes = candidates.nodes};
  std::optional<Placement> placement = Foresee(
      view, pod, [&] { return PlanPod(view.decider(), shared, options); });
  if (!placement->node.empty()) return placement;
  placement.reset();
  if (fallback != Fallback::kPreemptionOrWaiting) return placement;
  for (const absl::Duration age : AgesAhead(pod, view.now())) {
    Pod older = pod;
    older.created = absl::ToUnixSeconds(view.now() - age);
    placement = FindPlacement(view, older, candidates, Fallback::kPreemption);
    if (!placement) continue;
    placement->wait = age - pod.AgeAt(view.now());
    break;
  }
  return placement;
}

void Place(View& view, const Pod& pod, const Placement& placement) {
  for (const auto* pods : {&placement.leaving, &placement.victims}) {
    for (const PodPtr& victim : *pods) Remove(view, *victim);
  }
  if (!placement.assignments.empty()) ReleaseRoom(view, pod);
  for (const auto& [member, node, victims] : placement.assignments)
    view.Decide(*member).Assume(view.nodes().Find(node.view()).value());
  view.index().Forget(pod);
  view.index().Upsert(pod.On(placement.node));
  view.Tick();
}

PodPtr ClearNomination(View& view, const PodPtr& pod) {
  if (Nomination::Of(*pod).node.empty()) return pod;
  const auto clear = [&](const Pod& nominee) {
    auto status = std::make_shared<PendingStatus>(*nominee.pending);
    status->nominated_node = Symbol();
    auto cleared = std::make_shared<Pod>(nominee);
    cleared->pending = std::move(status);
    view.index().Upsert(cleared);
    return cleared;
  };
  if (WaitsWithGang(view.index(), view.options(), *pod)) {
    const auto& members = view.index().gangs().Of(*pod).pending;
    for (const Pod* member : std::vector(members.begin(), members.end())) {
      if (!Nomination::Of(*member).node.empty()) clear(*member);
    }
  }
  return clear(*pod);
}

void Remove(View& view, const Pod& pod) {
  const Index::Change change = view.index().Erase(pod);
  view.index().Forget(pod);
  if (!change.before) return;
  const auto& gone = static_cast<const Pod&>(*change.before);
  if (gone.claims) ReleaseVolumes(view, gone);
  std::vector<ObjectPtr> freed;
  for (const Rule* rule : AllRules()) {
    if (rule->give_back) rule->give_back(view.index(), gone, freed);
  }
  for (ObjectPtr& object : freed) view.index().Upsert(std::move(object));
}

}  // namespace lodestone
