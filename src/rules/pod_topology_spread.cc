#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "base/bitset.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/spread_tally.h"
#include "index/topology.h"
#include "model/labels.h"
#include "model/pod.h"
#include "model/spread.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/fragmentation.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

constexpr Cause kMissingLabel = {
    "node(s) didn't match pod topology spread constraints (missing required "
    "label)",
    "the node doesn't match pod topology spread constraints (missing required "
    "label)"};
constexpr Cause kSkewed = {
    "node(s) didn't match pod topology spread constraints",
    "the node doesn't match pod topology spread constraints"};

using Constraints = std::vector<SpreadConstraint>;

bool Applies(const CompiledPod& incoming) {
  return !incoming.Spread(/*required=*/true).empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const SpreadConstraint& constraint :
       incoming.Spread(/*required=*/true)) {
    const Skew skew(incoming, constraint);
    const auto detail = [&](NodeId node) { return skew.Describe(node); };
    findings.Reject(findings.candidates() - skew.labelled(), {&kMissingLabel},
                    Remedy::kNone, detail);
    findings.Reject(skew.Exceeding(), {&kSkewed}, Remedy::kEviction, detail);
  }
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const SpreadConstraint& constraint : spec.spread)
    visit(Counted::Of(constraint));
}

// The profile's default constraints count too.
Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  const bool counted = std::ranges::any_of(
      incoming.Spread(/*required=*/true), [&](const SpreadConstraint& c) {
        return incoming.Selects(c.selector, other);
      });
  // A pod in the emptiest domain raises the minimum, and so opens the others.
  return {.helps = counted, .hinders = counted};
}

bool HasBuiltInConstraints(const CompiledPod& incoming) {
  return incoming.spec().spread.empty() &&
         incoming.profile().system_default_constraints;
}

// The others score zero.
const NodeSet& ScoredNodes(const CompiledPod& incoming) {
  return HasBuiltInConstraints(incoming)
             ? incoming.nodes().all()
             : incoming.NodesWithSpreadKeys(/*required=*/false);
}

// By hostname, each node counts for itself, whatever the inclusion policies.
const SpreadTally& CrowdingOf(const CompiledPod& incoming,
                              const SpreadConstraint& constraint) {
  if (constraint.topology_key != HostnameKey())
    return TallyOf(incoming, constraint, ScoredNodes(incoming));
  return incoming.index().CountSpread(SpreadQuery(constraint), Symbol(),
                                      incoming.nodes().all());
}

// Adds one constraint's term to the raw score of each of `nodes`.
void AddCrowding(const CompiledPod& incoming,
                 const SpreadConstraint& constraint, const FeasibleNodes& nodes,
                 std::vector<double>& raw) {
  const Topology& topology = incoming.nodes().topology(constraint.topology_key);
  const SpreadTally& tally = CrowdingOf(incoming, constraint);
  const auto add = [&](size_t domains, auto count_at) {
    const double weight = std::log(static_cast<double>(domains + 2));
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (topology.DomainOf(nodes[i]) == kNoDomain) continue;
      raw[i] += count_at(nodes[i]) * weight + (constraint.max_skew - 1);
    }
  };
  if (constraint.topology_key == HostnameKey()) {
    return add(nodes.all().size(),
               [&](NodeId node) { return tally.CountAround(node); });
  }

  // kube-scheduler reads a missing key as the empty value.
  const DomainId blank = topology.Find(Symbol());
  int32_t unlabelled_pods = 0;
  if (blank != kNoDomain) {
    for (const auto& [node, count] :
         incoming.index().Count(SpreadQuery(constraint))) {
      if (tally.counted().Contains(node) && !topology.nodes().Contains(node))
        unlabelled_pods += count;
    }
  }
  const bool blank_is_new =
      !(nodes.all() - topology.nodes()).empty() &&
      (blank == kNoDomain ||
       !nodes.all().Intersects(topology.domains()[blank].nodes));
  add(topology.CountDomains(nodes.all()) + (blank_is_new ? 1 : 0),
      [&](NodeId node) {
        return tally.CountAround(node) +
               (topology.DomainOf(node) == blank ? unlabelled_pods : 0);
      });
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  for (const SpreadConstraint& constraint :
       incoming.Spread(/*required=*/false)) {
    const Topology& topology =
        incoming.nodes().topology(constraint.topology_key);
    classes.Split(topology.nodes());
    classes.SplitBy(CrowdingOf(incoming, constraint));
    if (const DomainId blank = topology.Find(Symbol()); blank != kNoDomain)
      classes.Split(NodeSet() |= topology.domains()[blank].nodes);
  }
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  const Constraints& constraints = incoming.Spread(/*required=*/false);
  if (constraints.empty()) return;
  // The built-in constraints only break ties of LeastFragmented, and never for
  // a pod that takes its devices.
  const bool yields =
      incoming.profile().strategy == Profile::Strategy::kLeastFragmented &&
      HasBuiltInConstraints(incoming);
  if (yields && Fragmentation(incoming).takes_devices()) return;
  const NodeSet& eligible = ScoredNodes(incoming);
  std::vector<NodeId> nodes(feasible.begin(), feasible.end());
  std::erase_if(nodes, [&](NodeId node) { return !eligible.Contains(node); });
  if (nodes.empty()) return;

  std::vector<double> raw(nodes.size());
  const FeasibleNodes scored(nodes, feasible.all() & eligible);
  for (const SpreadConstraint& constraint : constraints) {
    AddCrowding(incoming, constraint, scored, raw);
  }
  const auto [least, most] = std::ranges::minmax(raw);
  const int64_t lowest = std::llround(least);
  const int64_t highest = std::llround(most);
  for (size_t i = 0, next = 0; i < feasible.size(); ++i) {
    if (!eligible.Contains(feasible[i])) continue;
    const int64_t crowding = std::llround(raw[next++]);
    scores[i] = highest == 0
                    ? kMaxScore
                    : kMaxScore * (highest + lowest - crowding) / highest;
    if (yields) scores[i] /= kMaxScore / 2;
  }
}

}  // namespace

extern const Rule kPodTopologySpread = {.name = "PodTopologySpread",
                                        .applies = Applies,
                                        .filter = Filter,
                                        .counts = Counts,
                                        .influence = InfluenceOf,
                                        .score = Score,
                                        .split = Split,
                                        .default_weight = 2};

}  // namespace lodestone
