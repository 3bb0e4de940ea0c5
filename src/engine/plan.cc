#include "engine/plan.h"

#include <algorithm>
#include <utility>

#include "index/savepoint.h"

namespace lodestone {
namespace {

using Action = Plan::Action;

Plan::Assignment ByName(const Index& index, PodPtr pod, NodeId node,
                        const std::vector<const Pod*>& victims = {}) {
  Plan::Assignment assignment{std::move(pod), index.nodes()[node].name};
  for (const Pod* victim : victims)
    assignment.victims.push_back(victim->On(victim->node_name));
  return assignment;
}

// Adds the pod to a plan that awaits victims, if it does.
void AwaitVictims(Decision& decision, const PodPtr& pod,
                  const Nomination& nomination, Plan& plan) {
  const std::optional<NodeId> node = AwaitedNode(decision, nomination);
  if (!node) return;
  const Index& index = decision.index();
  plan.action = Action::kAwaitVictims;
  plan.assignments.push_back(ByName(
      index, pod, *node, VictimsLeaving(index.nodes()[*node], *pod->spec)));
}

// The pod of that name and UID that counts on the same node, or null.
const Pod* FindOnNode(const Index& index, const Pod& pod) {
  for (const Pod* known :
       {index.FindAssumed(pod), index.FindPod(pod.ns, pod.name)}) {
    if (known && known->uid == pod.uid && known->node_name == pod.node_name)
      return known;
  }
  return nullptr;
}

}  // namespace

std::vector<PodPtr> Plan::Victims() const {
  std::vector<PodPtr> all;
  for (const Assignment& each : assignments)
    all.insert(all.end(), each.victims.begin(), each.victims.end());
  return all;
}

Plan PlanPod(const Decider& decide, const PodPtr& pod,
             const PlanOptions& options) {
  Index& index = decide.index;
  const NodeSet& nodes = options.nodes ? *options.nodes : index.nodes().all();
  const bool rejects_unjudged = options.if_unjudged == IfUnjudged::kReject;
  const Nomination nomination =
      options.nomination.value_or(Nomination::Of(*pod));
  Decision decision = decide(*pod);
  Plan plan;
  // Says whether any node passed, be it only one that cannot be judged.
  const auto place = [&](Findings findings) {
    const bool may_fit = !findings.passed().empty();
    if (rejects_unjudged) findings.RejectUnjudged();
    if (const std::optional<NodeId> node = decision.Choose(findings))
      plan = {Action::kPlace,
              {ByName(index, pod, *node)},
              findings.UnjudgedOn(*node)};
    return may_fit;
  };
  for (const std::optional<NodeId> node :
       {index.nodes().Find(nomination.node.view()), decision.FindKeptPlace()}) {
    if (node && nodes.Contains(*node))
      place(decision.Check(AllRules(), NodeSet::Of(*node)));
    if (plan.action == Action::kPlace) return plan;
  }
  // Nobody is evicted for a pod that another scheduler might place as it is.
  if (place(decision.FindFeasible(nodes)) || !options.may_evict ||
      !pod->spec->may_preempt)
    return plan;
  AwaitVictims(decision, pod, nomination, plan);
  // Replicas that spread must be bound in turn, whichever victims go first.
  if (const std::optional<NodeId> own =
          index.nodes().Find(nomination.node.view());
      plan.action == Action::kNothing && nomination.is_patient && own &&
      decision.FitsOnceHoldsAreBound(*own))
    return {Action::kAwaitVictims, {ByName(index, pod, *own)}};
  if (plan.action != Action::kNothing ||
      !index.HasPodBelow(pod->spec->priority))
    return plan;

  const std::optional<Eviction> eviction = FindMildestEviction(
      decision, rejects_unjudged
                    ? nodes - decision.Check(AllRules(), nodes).Unjudged()
                    : nodes);
  if (!eviction) return plan;
  const Savepoint without(index);
  for (const Pod* victim : eviction->victims) index.Lift(*victim);
  return {Action::kEvict,
          {ByName(index, pod, eviction->node, eviction->victims)},
          decision.Check(AllRules(), NodeSet::Of(eviction->node))
              .UnjudgedOn(eviction->node)};
}

Plan PlanGang(const Decider& decide, const Gang& gang,
              const PlanOptions& options) {
  Plan plan;
  if (gang.obstacle != Gang::Obstacle::kNone) return plan;
  const auto adopt = [&](Action action, const std::optional<GangPlan>& found) {
    if (!found) return false;
    plan.action = action;
    plan.unjudged = found->unjudged;
    for (const auto& [pod, node, victims] : found->assignments)
      plan.assignments.push_back(ByName(decide.index, pod, node, victims));
    return true;
  };
  GangPlanner planner(decide, gang, options.if_unjudged,
                      options.outranked.get());
  if (adopt(Action::kPlace, planner.Fit())) return plan;
  plan.shortfall = planner.Explain();
  if (!options.may_evict) return plan;
  for (const PodPtr& member : gang.waiting) {
    if (Nomination::Of(*member).node.empty()) continue;
    Decision decision = decide(*member);
    AwaitVictims(decision, member, Nomination::Of(*member), plan);
  }
  if (options.nomination && options.nomination->has_evicted)
    plan.action = Action::kAwaitVictims;
  if (plan.action != Action::kNothing || plan.shortfall->is_unjudged)
    return plan;
  if (!adopt(Action::kEvict, planner.Preempt()) && options.may_gather)
    adopt(Action::kGather, planner.Gather(options.staying));
  return plan;
}

bool ConfirmPlan(const Decider& decide, const Gang* gang,
                 const PlanOptions& options, Plan& plan) {
  Index& index = decide.index;
  if (!std::ranges::all_of(plan.assignments, [&](const Plan::Assignment& each) {
        return index.nodes().Find(each.node.view()).has_value();
      }))
    return false;
  if (plan.action != Action::kPlace && plan.action != Action::kEvict)
    return true;
  const Savepoint tried(index);
  if (gang) DisregardHolds(index, *gang, options.outranked.get());
  for (const PodPtr& victim : plan.Victims()) {
    const Pod* known = FindOnNode(index, *victim);
    // The room that it has left may spare the others.
    if (!known) return false;
    index.Lift(*known);
  }
  for (Plan::Assignment& each : plan.assignments) {
    Decision decision = decide(*each.pod);
    Findings findings = decision.Check(
        AllRules(), NodeSet::Of(*index.nodes().Find(each.node.view())));
    if (findings.passed().empty() && each.victims.empty())
      findings = decision.FindFeasible(index.nodes().all());
    findings.RejectUnjudged();
    const std::optional<NodeId> node = decision.Choose(findings);
    if (!node) return false;
    each.node = index.nodes()[*node].name;
    decision.Assume(*node);
  }
  return true;
}

}  // namespace lodestone
