
#include "engine/decision.h"

#include <cstddef>
#include <vector>

#include "engine/stand_in.h"
#include "rules/dynamic_resources.h"
#include "rules/framework/evaluate.h"
#include "rules/keep_clear.h"

namespace lodestone {
namespace {

constexpr size_t kNodesPerCandidate = 4;

// A decision needs only what still passes; an explanation needs every reason.
const NodeSet& WorthChecking(const Findings& findings) {
  return findings.details() == Details::kOmit ? findings.passed()
                                              : findings.candidates();
}

}  // namespace

Decision::Scope::Scope(Decision& decision) : savepoint_(decision.index_) {
  Index& index = decision.index_;
  const Pod& pod = decision.incoming_.pod();
  // A bound pod of this name is this pod, or one whose deletion is on its way.
  const Pod* known = index.FindPod(pod.ns, pod.name);
  if (known && !known->pending) index.Lift(*known);
  if (const Pod* assumed = index.FindAssumed(pod)) index.Lift(*assumed);
  for (const Pod* held : index.held()) {
    if (held->spec->priority < pod.spec->priority || KeepsPlaceFor(*held, pod))
      index.Lift(*held);
  }
}

Findings Decision::Check(Rules rules, const NodeSet& candidates,
                         Details details) {
  const Scope scope(*this);
  Findings findings = RunFilters(incoming_, rules, candidates, details);
  CheckAgainstUnboundPods(rules, findings);
  return findings;
}

Findings Decision::FindFeasible(const NodeSet& candidates) {
  static const auto& others = *new auto(
      RulesWhere([](const Rule& rule) { return !rule.reads_only_demand; }));
  if (incoming_.Needs(kDynamicResources)) return Check(AllRules(), candidates);
  const Scope scope(*this);
  Findings findings =
      RunFilters(incoming_, others, candidates & demands_.Passing(incoming_));
  CheckAgainstUnboundPods(AllRules(), findings);
  return findings;
}

std::optional<NodeId> Decision::FindKeptPlace() {
  std::optional<NodeId> node;
  for (const Pod* held : index_.held()) {
    if (KeepsPlaceFor(*held, incoming_.pod()))
      node = index_.nodes().Find(held->node_name.view());
  }
  if (node && Check(AllRules(), NodeSet::Of(*node)).Judged().empty())
    node.reset();
  return node;
}

void Decision::CheckAgainstUnboundPods(Rules rules, Findings& findings) {
  CheckWithoutHolds(rules, findings);
  CheckWithNominees(rules, findings);
  KeepClearOfHolds(findings);
}

std::optional<NodeId> Decision::Choose(const Findings& findings) {
  if (findings.passed().empty()) return std::nullopt;
  const Scope scope(*this);
  // For requests that it has not seen, the cache looks at every node.
  const bool many =
      findings.passed().size() * kNodesPerCandidate >= index_.nodes().size();
  return many && !incoming_.Needs(kDynamicResources)
             ? demands_.Best(incoming_, findings)
             : BestNode(incoming_, findings);
}

void Decision::CheckWithoutHolds(Rules rules, Findings& findings) {
  if (WorthChecking(findings).empty()) return;
  const Savepoint without(index_);
  bool any = false;
  for (const Pod* held : index_.held()) {
    if (index_.IsLifted(*held) || !InfluenceOf(incoming_, rules, *held).helps)
      continue;
    index_.Lift(*held);
    any = true;
  }
  if (any)
    findings.Merge(RunFilters(incoming_, rules, WorthChecking(findings),
                              findings.details()));
}

void Decision::CheckWithNominees(Rules rules, Findings& findings) {
  const Pod& pod = incoming_.pod();
  for (const auto& [name, nominees] : index_.nominees()) {
    const std::optional<NodeId> node = index_.nodes().Find(name.view());
    if (!node || !WorthChecking(findings).Contains(*node)) continue;
    const Savepoint with(index_);
    bool any = false;
    for (const Pod* nominee : nominees) {
      const bool self = nominee->ns == pod.ns && nominee->name == pod.name;
      if (self || nominee->spec->priority < pod.spec->priority ||
          index_.FindAssumed(*nominee))
        continue;
      index_.Assume(nominee->On(name));
      any = true;
    }
    if (any)
      findings.Merge(
          RunFilters(incoming_, rules, NodeSet::Of(*node), findings.details()));
  }
}

void Decision::KeepClearOfHolds(Findings& findings) const {
  const Pod& pod = incoming_.pod();
  for (const Pod* held : index_.held()) {
    if (held->spec->priority <= pod.spec->priority || index_.IsLifted(*held))
      continue;
    // A pod that runs already is not asked to.
    const Pod* known = index_.FindPod(pod.ns, pod.name);
    if (known && !known->pending && known->uid == pod.uid) return;
    KeepClear(incoming_, *held, findings);
  }
}

std::vector<ObjectPtr> Decision::Takes(NodeId node) const {
  std::vector<ObjectPtr> changed;
  for (const Rule* rule : AllRules()) {
    if (rule->take && incoming_.Needs(*rule))
      rule->take(incoming_, node, changed);
  }
  return changed;
}

}  // namespace lodestone
