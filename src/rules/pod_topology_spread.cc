#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "rules/framework/rule.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

using Constraints = std::vector<SpreadConstraint>;

// What the pod's Services and controller have in common; empty if it has none.
LabelSelector SiblingSelector(const Subject& subject) {
  LabelSelector siblings;
  std::vector<Requirement>& all = siblings.requirements;
  const auto add = [&](const PodGroup& group) {
    for (const Requirement& requirement : group.selector.requirements) {
      // kube-scheduler merges this kind's map over the Services'.
      if (group.kind == Kind::kReplicationController) {
        std::erase_if(all, [&](const Requirement& r) {
          return r.key == requirement.key;
        });
      }
      if (std::ranges::find(all, requirement) == all.end())
        all.push_back(requirement);
    }
  };
  for (const PodGroup* service : subject.index.ServicesOf(subject.pod))
    add(*service);
  if (const auto& kind = subject.spec().owner_kind) {
    const auto* owner = subject.index.objects().Find<PodGroup>(
        *kind, subject.pod.ns, subject.spec().owner_name.view());
    if (owner) add(*owner);
  }
  return siblings;
}

// The pod's required or preferred constraints; the defaults if it has neither.
Constraints ConstraintsOf(const Subject& subject, bool required) {
  Constraints constraints;
  for (const SpreadConstraint& constraint : subject.spec().spread) {
    if (constraint.required == required) constraints.push_back(constraint);
  }
  if (!subject.spec().spread.empty()) return constraints;

  SelectorRef selector;
  for (const Profile::DefaultConstraint& c :
       subject.profile.default_constraints) {
    if (c.required != required) continue;
    if (!selector) {
      LabelSelector siblings = SiblingSelector(subject);
      if (siblings.requirements.empty()) break;
      selector = SelectorRef::Of(
          {.namespaces = {subject.pod.ns}, .labels = std::move(siblings)});
    }
    constraints.push_back({selector, c.topology_key, c.max_skew, c.required,
                           c.min_domains, c.honor_node_affinity,
                           c.honor_taints});
  }
  return constraints;
}

NodeSet NodesWithEveryKey(const Subject& subject,
                          const Constraints& constraints) {
  NodeSet nodes = subject.nodes().all();
  for (const SpreadConstraint& constraint : constraints) {
    nodes &= subject.nodes().topology(constraint.topology_key).nodes();
  }
  return nodes;
}

void Filter(const Subject& subject, Findings& findings) {
  const Constraints constraints = ConstraintsOf(subject, /*required=*/true);
  if (constraints.empty()) return;
  const NodeSet eligible = NodesWithEveryKey(subject, constraints);
  for (const SpreadConstraint& constraint : constraints) {
    const Skew skew(subject, constraint, eligible);
    const auto detail = [&](NodeId node) { return skew.Describe(node); };
    findings.Reject(
        findings.candidates() - skew.labelled(),
        "node(s) didn't match pod topology spread constraints (missing "
        "required label)",
        Remedy::kNone, detail);
    findings.Reject(skew.Exceeding(),
                    "node(s) didn't match pod topology spread constraints",
                    Remedy::kEviction, detail);
  }
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  const bool counted =
      std::ranges::any_of(ConstraintsOf(subject, /*required=*/true),
                          [&](const SpreadConstraint& c) {
                            return subject.Selects(c.selector, other);
                          });
  // A pod in the emptiest domain raises the minimum, and so opens the others.
  return {.helps = counted, .hinders = counted};
}

// Adds one constraint's term to the raw score of each of `nodes`.
void AddCrowding(const Subject& subject, const SpreadConstraint& constraint,
                 const NodeSet& eligible, absl::Span<const NodeId> nodes,
                 std::vector<double>& raw) {
  const Topology& topology = subject.nodes().topology(constraint.topology_key);
  const NodeTally& tally = subject.index.Count(SpreadQuery(constraint));
  const auto add = [&](size_t domains, auto count_at) {
    const double weight = std::log(static_cast<double>(domains + 2));
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (topology.DomainOf(nodes[i]) == kNoDomain) continue;
      raw[i] += count_at(nodes[i]) * weight + (constraint.max_skew - 1);
    }
  };
  if (constraint.topology_key == HostnameKey()) {
    const DomainTally by_node(subject.nodes().topology(Symbol()), tally);
    return add(nodes.size(),
               [&](NodeId node) { return by_node.CountAround(node); });
  }

  const NodeSet counted = CountedNodes(subject, constraint, eligible);
  const DomainTally by_domain(topology, tally, &counted);
  // kube-scheduler reads a missing key as the empty value.
  const DomainId blank = topology.Find(Symbol());
  int32_t unlabelled_pods = 0;
  if (blank != kNoDomain) {
    for (const auto& [node, count] : tally) {
      if (counted.Contains(node) && !topology.nodes().Contains(node))
        unlabelled_pods += count;
    }
  }
  Bitset domains;
  for (const NodeId node : nodes) {
    const DomainId domain = topology.DomainOf(node);
    domains.Insert((domain == kNoDomain ? blank : domain) + 1);
  }
  add(domains.size(), [&](NodeId node) {
    return by_domain.CountAround(node) +
           (topology.DomainOf(node) == blank ? unlabelled_pods : 0);
  });
}

void Score(const Subject& subject, absl::Span<const NodeId> feasible,
           absl::Span<int64_t> scores) {
  const Constraints constraints = ConstraintsOf(subject, /*required=*/false);
  if (constraints.empty()) return;
  const bool keys_are_optional = subject.spec().spread.empty() &&
                                 subject.profile.system_default_constraints;
  const NodeSet eligible = keys_are_optional
                               ? subject.nodes().all()
                               : NodesWithEveryKey(subject, constraints);
  std::vector<NodeId> nodes(feasible.begin(), feasible.end());
  std::erase_if(nodes, [&](NodeId node) { return !eligible.Contains(node); });
  if (nodes.empty()) return;

  std::vector<double> raw(nodes.size());
  for (const SpreadConstraint& constraint : constraints) {
    AddCrowding(subject, constraint, eligible, nodes, raw);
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
  }
}

}  // namespace

extern const Rule kPodTopologySpread = {.name = "PodTopologySpread",
                                        .filter = Filter,
                                        .bearing = BearingOf,
                                        .score = Score,
                                        .default_weight = 2};

}  // namespace lodestone
