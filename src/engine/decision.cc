
#include "engine/decision.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "engine/gangs/gang.h"
#include "engine/stand_in.h"
#include "rules/framework/claims.h"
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

constexpr Rule kTimeLimit = {.name = "TimeLimit"};
constexpr Cause kOutOfTime = {"the pod's rules took too long to judge"};

// A count that was cut short may have let a node pass.
void RejectIfOutOfTime(const Index& index, Findings& findings) {
  if (!index.OutOfTime()) return;
  findings.Begin(kTimeLimit);
  findings.Reject(findings.candidates(), {&kOutOfTime}, Remedy::kNone,
                  [](NodeId) { return ""; });
}

std::vector<ObjectPtr> TakenBy(const CompiledPod& pod, NodeId node) {
  std::vector<ObjectPtr> changed;
  for (const Rule* rule : AllRules()) {
    if (rule->take && pod.Needs(*rule)) rule->take(pod, node, changed);
  }
  return changed;
}

}  // namespace

Decision::Scope::Scope(Decision& decision)
    : decision_(decision), savepoint_(decision.index_) {
  Index& index = decision.index_;
  const Pod& pod = decision.incoming_.pod();
  // A bound pod of this name is this pod, or one whose deletion is on its way.
  const Pod* known = index.FindPod(pod.ns, pod.name);
  if (known && !known->pending) index.Lift(*known);
  if (const Pod* assumed = index.FindAssumed(pod)) index.Lift(*assumed);
  const bool with_gang =
      !index.held().empty() && WaitsWithGang(index, decision.options_, pod);
  for (const Pod* held : index.held()) {
    if (held->spec->priority < pod.spec->priority ||
        KeepsPlaceFor(*held, pod) || (with_gang && held->gang() == pod.gang()))
      index.Lift(*held);
  }
  if (++decision.scopes_ == 1) decision.TakeOthersClaims();
}

// A node that is held, or reserved for a member of a gang, is of no use without
// its volumes and devices.
void Decision::TakeOthersClaims() {
  const Pod& pod = incoming_.pod();
  if (index_.lacking_claims().empty() || !MayTakeClaims(index_.objects(), pod))
    return;
  std::vector<const Pod*> others;
  for (const Pod* other : index_.lacking_claims()) {
    const bool shares_claim =
        other->ns == pod.ns && other->claims && pod.claims &&
        std::ranges::find_first_of(other->claims->mounts, pod.claims->mounts) !=
            other->claims->mounts.end();
    if (!shares_claim && !index_.IsLifted(*other) &&
        (index_.held().contains(other) || !other->spec->gang.name.empty()) &&
        MayTakeClaims(index_.objects(), *other))
      others.push_back(other);
  }
  std::ranges::sort(others, {}, &Pod::FullName);
  for (const Pod* other : others) {
    const std::optional<NodeId> node =
        index_.nodes().Find(other->node_name.view());
    const CompiledPod compiled =
        options_.Compile(index_, *other, incoming_.now());
    if (!node || index_.OutOfTime() ||
        RunFilters(compiled, RulesWhere(&Rule::take), NodeSet::Of(*node))
            .passed()
            .empty())
      continue;
    for (ObjectPtr& object : TakenBy(compiled, *node))
      index_.Upsert(std::move(object));
  }
}

Findings Decision::Check(Rules rules, const NodeSet& candidates,
                         Details details) {
  const Scope scope(*this);
  Findings findings = RunFilters(incoming_, rules, candidates, details);
  CheckAgainstUnboundPods(rules, findings);
  return findings;
}

bool Decision::FitsOnceHoldsAreBound(NodeId node) {
  const Scope scope(*this);
  Findings findings = RunFilters(incoming_, AllRules(), NodeSet::Of(node));
  CheckWithNominees(AllRules(), findings);
  KeepClearOfHolds(findings);
  return !findings.Judged().empty();
}

Findings Decision::FindFeasible(const NodeSet& candidates) {
  const Scope scope(*this);
  Findings findings =
      candidates.size() == 1
          ? RunFilters(incoming_, AllRules(), candidates)
          : RunFilters(incoming_, RulesBeyondDemand(),
                       candidates & demands_.Passing(incoming_));
  LeaveRoomForPinnedPods(findings);
  CheckAgainstUnboundPods(AllRules(), findings);
  return findings;
}

Findings Decision::Explain(Rules rules, const NodeSet& candidates,
                           Details details) {
  Findings findings = Check(rules, candidates, details);
  BlameHolds(rules, findings);
  const Scope scope(*this);
  LeaveRoomForPinnedPods(findings);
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
  RejectIfOutOfTime(index_, findings);
}

std::optional<NodeId> Decision::Choose(const Findings& findings) {
  if (findings.passed().empty()) return std::nullopt;
  const Scope scope(*this);
  // For requests that it has not seen, the cache looks at every node.
  const bool many =
      findings.passed().size() * kNodesPerCandidate >= index_.nodes().size();
  return many ? demands_.Best(incoming_, findings)
              : BestNode(incoming_, findings);
}

void Decision::CheckWithoutHolds(Rules rules, Findings& findings) {
  if (index_.held().empty() || WorthChecking(findings).empty()) return;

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
  const NodeTable& nodes = index_.nodes();
  if (index_.nominees().empty()) return;
  std::vector<NodeId> concerned;
  if (WorthChecking(findings).size() < index_.nominees().size()) {
    concerned = WorthChecking(findings).ToVector();
  } else {
    for (const auto& [name, nominees] : index_.nominees()) {
      if (const std::optional<NodeId> node = nodes.Find(name.view()))
        concerned.push_back(*node);
    }
  }
  for (const NodeId node : concerned) {
    const Symbol& name = nodes[node].name;
    const auto nominees = index_.nominees().find(name);
    if (nominees == index_.nominees().end() ||
        !WorthChecking(findings).Contains(node) || index_.OutOfTime())
      continue;
    const Savepoint with(index_);
    bool any = false;
    for (const Pod* nominee : nominees->second) {
      const bool self = (nominee->ns == pod.ns && nominee->name == pod.name) ||
                        (nominee->gang() == pod.gang() &&
                         WaitsWithGang(index_, options_, pod));
      if (self || nominee->spec->priority < pod.spec->priority ||
          index_.FindAssumed(*nominee))
        continue;
      index_.Assume(nominee->On(name));
      any = true;
    }
    if (any)
      findings.Merge(
          RunFilters(incoming_, rules, NodeSet::Of(node), findings.details()));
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

std::vector<ObjectPtr> Decision::Takes(NodeId node) {
  std::optional<Scope> scope;
  if (!index_.lacking_claims().empty()) scope.emplace(*this);
  return TakenBy(incoming_, node);
}

void Decision::Assume(NodeId node) {
  for (ObjectPtr& object : Takes(node)) index_.Upsert(std::move(object));
  index_.Assume(incoming_.pod().On(index_.nodes()[node].name));
}

}  // namespace lodestone
