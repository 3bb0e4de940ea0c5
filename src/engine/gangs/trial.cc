#include "engine/gangs/trial.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/gangs/room.h"

namespace lodestone {

std::vector<const Pod*> GangPlan::Members() const {
  std::vector<const Pod*> members;
  members.reserve(assignments.size());
  for (const Assignment& each : assignments) members.push_back(each.pod.get());
  return members;
}

std::vector<const Pod*> GangPlan::Victims() const {
  std::vector<const Pod*> all;
  for (const Assignment& each : assignments)
    all.insert(all.end(), each.victims.begin(), each.victims.end());
  return all;
}

std::optional<NodeId> GangTrial::BestFor(const Pod& member,
                                         const NodeSet& nodes) const {
  Decision decision = decide_(member);
  Findings findings = decision.FindFeasible(nodes);
  if (if_unjudged_ == IfUnjudged::kReject) findings.RejectUnjudged();
  return decision.Choose(findings);
}

void GangTrial::Assign(Assignment assignment) {
  const auto& [pod, node, victims] = assignment;
  Index& index = decide_.index;
  for (const Pod* victim : victims) index.Lift(*victim);
  Decision decision = decide_(*pod);
  if (if_unjudged_ == IfUnjudged::kPass) {
    for (const Reason& reason :
         decision.Check(AllRules(), NodeSet::Of(node)).UnjudgedOn(node)) {
      if (std::ranges::count(plan_.unjudged, reason) == 0)
        plan_.unjudged.push_back(reason);
    }
  }
  for (ObjectPtr& object : decision.Takes(node))
    index.Upsert(std::move(object));
  index.Assume(pod->On(index.nodes()[node].name));
  plan_.assignments.push_back(std::move(assignment));
}

void GangTrial::AssignEach(
    absl::FunctionRef<std::optional<Assignment>(const PodPtr&)> find) {
  std::vector<PodPtr> left = gang_.waiting;
  const Pod* failed = nullptr;
  const auto assign = [&](const PodPtr& member) {
    if (failed && failed->spec == member->spec && !member->claims) return false;
    std::optional<Assignment> found = find(member);
    failed = found ? nullptr : member.get();
    if (found) Assign(*std::move(found));
    return failed == nullptr;
  };
  while (std::erase_if(left, assign) > 0) failed = nullptr;
}

std::optional<GangPlan::Assignment> GangTrial::FindIn(
    const NodeSet& domain, const PodPtr& member) const {
  std::optional<NodeId> node = BestFor(*member, domain);
  if (!node && MayLeaveDomain(gang_, *member))
    node = BestFor(*member, decide_.index.nodes().all());
  return node ? std::optional(Assignment{member, *node}) : std::nullopt;
}

}  // namespace lodestone
