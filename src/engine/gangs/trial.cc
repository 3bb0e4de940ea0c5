#include "engine/gangs/trial.h"

#include <algorithm>
#include <iterator>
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

bool GangTrial::Fits(const Pod& member, NodeId node) const {
  Findings findings = decide_(member).Check(AllRules(), NodeSet::Of(node));
  if (if_unjudged_ == IfUnjudged::kReject) findings.RejectUnjudged();
  return !findings.passed().empty();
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
  decision.Assume(node);
  plan_.assignments.push_back(std::move(assignment));
}

void GangTrial::AssignEach(
    absl::FunctionRef<std::optional<Assignment>(const PodPtr&)> find) {
  std::vector<PodPtr> left = gang_.waiting;
  const Pod* failed = nullptr;
  const auto assign = [&](const PodPtr& member) {
    if ((failed && failed->spec == member->spec && !member->claims) ||
        decide_.index.OutOfTime())
      return false;
    std::optional<Assignment> found = find(member);
    failed = found ? nullptr : member.get();
    if (found) Assign(*std::move(found));
    return failed == nullptr;
  };
  while (std::erase_if(left, assign) > 0) failed = nullptr;
}

std::optional<NodeId> GangTrial::StartPodSet(const NodeSet& domain,
                                             const PodPtr& member) const {
  const PodSet pod_set = member->spec->gang.pod_set();
  if (pod_set.first.empty() || pod_set == gang_.pod_set ||
      !decide_.index.gangs().Of(*member).NodesOf(pod_set).empty())
    return std::nullopt;
  std::vector<PodPtr> fellows = {member};
  std::ranges::copy_if(
      gang_.waiting, std::back_inserter(fellows), [&](const PodPtr& pod) {
        return pod != member && pod->spec->gang.pod_set() == pod_set;
      });
  std::vector<const Topology::Domain*> options;
  for (const Topology::Domain& each :
       decide_.index.nodes().topology(pod_set.first).domains())
    options.push_back(&each);
  std::ranges::sort(options, {}, [&](const Topology::Domain* each) {
    return std::pair(!domain.Intersects(each->nodes), each->value.view());
  });
  for (const Topology::Domain* each : options) {
    NodeSet nodes;
    nodes |= each->nodes;
    GangTrial trial(decide_, gang_, if_unjudged_);
    if (std::ranges::all_of(fellows, [&](const PodPtr& pod) {
          const std::optional<NodeId> node = trial.BestFor(*pod, nodes);
          if (node) trial.Assign({pod, *node});
          return node.has_value();
        }))
      return trial.plan().assignments.front().node;
  }
  return std::nullopt;
}

std::optional<GangPlan::Assignment> GangTrial::FindIn(
    const NodeSet& domain, const PodPtr& member) const {
  std::optional<NodeId> node = StartPodSet(domain, member);
  if (!node) node = BestFor(*member, domain);
  if (!node && gang_.MayLeaveDomain(*member))
    node = BestFor(*member, decide_.index.nodes().all());
  return node ? std::optional(Assignment{member, *node}) : std::nullopt;
}

}  // namespace lodestone
