#include "shadow/compare.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "engine/decision.h"
#include "engine/plan.h"
#include "engine/victims.h"
#include "index/index.h"
#include "index/savepoint.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "shadow/doubts.h"

namespace lodestone {
namespace {

using Doubt = Comparison::Doubt;

// Times what the own loop does for a pod, short of preempting.
Plan TimedPlan(const Decider& decide, const PodPtr& pod,
               Comparison& comparison) {
  const Uptime start = decide.options.clock().uptime;
  Plan plan = PlanPod(decide, pod,
                      {.if_unjudged = IfUnjudged::kPass, .may_evict = false});
  comparison.decision_time = decide.options.clock().uptime - start;
  return plan;
}

int64_t RankOf(Decision& decision, NodeId node) {
  NodeSet feasible =
      decision.FindFeasible(decision.index().nodes().all()).passed();
  feasible.Insert(node);
  const std::vector<NodeId> nodes = feasible.ToVector();
  const std::vector<int64_t> totals =
      TotalScores(decision.incoming(), {nodes, std::move(feasible)});
  const int64_t own =
      totals[std::ranges::lower_bound(nodes, node) - nodes.begin()];
  return 1 + std::ranges::count_if(totals,
                                   [&](int64_t total) { return total > own; });
}

// Bindings overtake each other. This counts those in flight first, each only if
// it passes every rule itself, until the pod passes too.
bool FindOrderThatFits(const Moment& moment, Decision& decision, NodeId node) {
  Index& index = moment.decide.index;
  std::vector<PodPtr> left =
      DecisionsInFlight(moment, decision.incoming().pod());
  // A nominee that is bound no longer holds room where it was nominated.
  std::erase_if(left, [&](const PodPtr& other) {
    return other->pending ||
           (!InfluenceOf(decision.incoming(), AllRules(), *other).helps &&
            index.FindPod(other->ns, other->name)->pending->nominated_node !=
                index.nodes()[node].name);
  });
  for (auto next = left.begin(); next != left.end() && !index.OutOfTime();) {
    const std::optional<NodeId> its_node =
        index.nodes().Find((*next)->node_name.view());
    if (!its_node || !moment.decide(**next).Fits(AllRules(), *its_node)) {
      ++next;
      continue;
    }
    index.Upsert(*next);
    if (decision.Fits(AllRules(), node)) return true;
    left.erase(next);
    next = left.begin();
  }
  return false;
}

// Nothing if the node fails, in any order of the Bindings in flight.
std::optional<Comparison> Agreement(const Moment& moment, const PodPtr& pod,
                                    NodeId node) {
  const Savepoint reordered(moment.decide.index);
  Decision decision = moment.decide(*pod);
  Comparison comparison{.is_reordered = !decision.Fits(AllRules(), node)};
  if (comparison.is_reordered && !FindOrderThatFits(moment, decision, node))
    return std::nullopt;
  if (decision.Check(AllRules(), NodeSet::Of(node)).Judged().empty())
    return Comparison::NotJudged(Doubt::kRules);
  TimedPlan(moment.decide, pod, comparison);
  comparison.rank = RankOf(decision, node);
  return comparison;
}

// Undoes the eviction of the less important pods on the node that `pod` is
// nominated to, and returns them. The nomination may be written before or after
// their deletion. There are none if another pod has preempted there too.
std::vector<const Pod*> RestoreVictims(const Moment& moment, const Pod& pod) {
  Index& index = moment.decide.index;
  const Symbol& node = pod.pending->nominated_node;
  std::vector<PodPtr> marked;
  bool is_shared = false;
  const auto note = [&](const ObjectPtr& object, const ObjectPtr& before) {
    if (!object || object->uid == pod.uid) return;
    const auto& other = static_cast<const Pod&>(*object);
    is_shared |= other.pending && other.pending->nominated_node == node;
    if (before && other.preempted && other.node_name == node &&
        other.spec->priority < pod.spec->priority &&
        !static_cast<const Pod&>(*before).preempted)
      marked.push_back(std::static_pointer_cast<const Pod>(before));
  };
  for (const auto& [before, after] :
       UnseenPodChanges(moment, pod).value_or(History::Changes()))
    note(after, before);
  for (const Arrival& each : moment.later) {
    if (each.kind == Kind::kPod && each.type == Arrival::Type::kUpsert)
      note(each.object,
           index.objects().Get(Kind::kPod, each.object->ns, each.object->name));
  }
  std::vector<const Pod*> victims;
  for (const PodPtr& victim : marked) {
    const auto* known =
        static_cast<const Pod*>(index.Upsert(victim).after.get());
    if (known && std::ranges::count(victims, known) == 0)
      victims.push_back(known);
  }
  if (is_shared) victims.clear();
  return victims;
}

Comparison::Victims CompareVictims(const Index& index, const Eviction& ours,
                                   std::vector<const Pod*> theirs) {
  using enum Comparison::Victims;
  if (std::ranges::is_permutation(ours.victims, theirs)) return kSame;
  SortByImportance(theirs);
  const auto harm = [&](const std::vector<const Pod*>& victims) {
    return std::tuple(OverBudget(index, victims).size(),
                      victims.front()->spec->priority, victims.size());
  };
  if (harm(ours.victims) == harm(theirs)) return kEqual;
  return harm(ours.victims) < harm(theirs) ? kMilder : kHarsher;
}

// Sets `place` instead of agreeing, if Lodestone has one.
Comparison CompareWithoutPlace(const Moment& moment, const PodPtr& pod,
                               Symbol& place) {
  Index& index = moment.decide.index;
  const Savepoint tried(index);
  const std::vector<const Pod*> victims = pod->pending->nominated_node.empty()
                                              ? std::vector<const Pod*>()
                                              : RestoreVictims(moment, *pod);
  Comparison comparison;
  Plan plan = TimedPlan(moment.decide, pod, comparison);
  if (plan.action == Plan::Action::kPlace) {
    for (const PodPtr& other : DecisionsInFlight(moment, *pod))
      index.Upsert(other);
    plan = TimedPlan(moment.decide, pod, comparison);
    comparison.is_reordered = true;
  }
  if (!plan.unjudged.empty()) return Comparison::NotJudged(Doubt::kRules);
  if (plan.action == Plan::Action::kPlace) {
    place = plan.assignments.front().node;
  } else if (!victims.empty()) {
    Decision decision = moment.decide(*pod);
    if (const std::optional<Eviction> ours =
            FindMildestEviction(decision, index.nodes().all()))
      comparison.victims = CompareVictims(index, *ours, victims);
  }
  return comparison;
}

}  // namespace

Comparison CompareBinding(const Moment& moment, const PodPtr& pod,
                          const Symbol& node) {
  const std::optional<NodeId> id =
      moment.decide.index.nodes().Find(node.view());
  if (!id) return Comparison::NotJudged(Doubt::kOrderOrLag);
  if (std::optional<Comparison> agreement = Agreement(moment, pod, *id))
    return *std::move(agreement);
  // Nominations come and go unseen, so they alone make no disagreement.
  const Findings findings =
      RunFilters(moment.decide(*pod).incoming(), AllRules(), NodeSet::Of(*id),
                 Details::kKeep);
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (MayHavePassed(moment, *pod, *rejection.rule, node)) continue;
    const std::string detail = findings.DetailOf(rejection.reason, *id);
    return {.result = Comparison::Result::kDisagreed,
            .node = node,
            .text = absl::StrCat("was bound to ", node.view(), " against ",
                                 rejection.rule->name, ": ",
                                 rejection.reason.Message(),
                                 detail.empty() ? "" : ": ", detail)};
  }
  return Comparison::NotJudged(Doubt::kOrderOrLag);
}

Comparison CompareRefusal(const Moment& moment, const PodPtr& pod) {
  // A member may fit, and still have to wait for the others.
  if (!pod->spec->gang.name.empty())
    return Comparison::NotJudged(Doubt::kRules);
  Symbol place;
  Comparison comparison = CompareWithoutPlace(moment, pod, place);
  if (place.empty()) return comparison;
  if (MayHaveFailed(moment, *pod, place))
    return Comparison::NotJudged(Doubt::kOrderOrLag);
  return {.result = Comparison::Result::kDisagreed,
          .node = place,
          .text = absl::StrCat("fits on ", place.view(),
                               ", but was marked Unschedulable: ",
                               pod->pending->failure_message)};
}

}  // namespace lodestone
