#include "rules/inter_pod_affinity.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/pod_counts.h"
#include "index/term_index.h"
#include "index/topology.h"
#include "model/pod_selector.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/neighbours.h"

namespace lodestone {
namespace {

constexpr Cause kAffinity = {"node(s) didn't match pod affinity rules",
                             "the node doesn't match pod affinity rules"};
constexpr Cause kAntiAffinity = {
    .message = "node(s) didn't match pod anti-affinity rules",
    .of_running_pod = "the node doesn't match pod anti-affinity rules",
    .mirror = &kRepelledByExistingPod};

using Type = AffinityTerm::Type;

// A pod meets the required affinity only if it matches every term.
PodQuery AffinityQuery(const PodSpec& spec) {
  PodQuery query;
  for (const AffinityTerm& term : spec.terms) {
    if (term.type == Type::kRequiredAffinity)
      query.all_of.push_back(term.selector);
  }
  return query;
}

void FilterByAffinity(const CompiledPod& incoming, Findings& findings) {
  const PodQuery query = AffinityQuery(incoming.spec());
  if (query.all_of.empty()) return;
  std::vector<Neighbours> per_term;
  per_term.reserve(query.all_of.size());
  for (const AffinityTerm& term : incoming.spec().terms) {
    if (term.type == Type::kRequiredAffinity) {
      per_term.emplace_back(incoming.index(), query, term.topology_key);
    }
  }
  // Without this, a group of pods that want each other could never start.
  const bool first_of_group =
      query.Matches(incoming.pod(), incoming.index().objects()) &&
      std::ranges::all_of(per_term,
                          [](const Neighbours& n) { return n.Near().empty(); });
  for (const Neighbours& neighbours : per_term) {
    findings.Reject(
        findings.candidates() -
            (first_of_group ? neighbours.labelled() : neighbours.Near()),
        {&kAffinity}, Remedy::kNone, [&](NodeId node) {
          return neighbours.DescribeAbsence(
              node, absl::StrJoin(query.all_of, " and ",
                                  [](std::string* out, const SelectorRef& s) {
                                    out->append(s->ToString());
                                  }));
        });
  }
}

void FilterByAntiAffinity(const CompiledPod& incoming, Findings& findings) {
  NodeSet left = findings.candidates();
  for (const AffinityTerm& term : incoming.spec().terms) {
    if (term.type != Type::kRequiredAntiAffinity) continue;
    // Further terms could only add details.
    if (left.empty() && !findings.keeps_details()) return;
    const Neighbours neighbours(incoming.index(), {{term.selector}},
                                term.topology_key, &findings.candidates());
    NodeSet near = neighbours.Near(findings.candidates());
    left -= near;
    findings.Reject(
        std::move(near), {&kAntiAffinity}, Remedy::kEviction, [&](NodeId node) {
          return neighbours.DescribePresence(node, term.selector->ToString());
        });
  }
}

void FilterByOthersAntiAffinity(const CompiledPod& incoming,
                                Findings& findings) {
  TermIndex::Entries terms =
      incoming.index().terms().Repelling(incoming.pod(), findings.candidates());
  if (findings.keeps_details()) {
    std::ranges::sort(terms, {}, [](const TermIndex::Entry* entry) {
      return std::pair(entry->first.topology_key,
                       entry->first.selector->ToString());
    });
  }
  for (const TermIndex::Entry* entry : terms) {
    const Neighbours carriers(incoming.index(), *entry);
    findings.Reject(
        carriers.Near(findings.candidates()), {&kRepelledByExistingPod},
        Remedy::kEviction, [&](NodeId node) {
          return absl::StrCat(carriers.Witness(node).FullName(), " keeps ",
                              entry->first.selector->ToString(), " out of ",
                              carriers.DomainOf(node));
        });
  }
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  FilterByAffinity(incoming, findings);
  FilterByAntiAffinity(incoming, findings);
  FilterByOthersAntiAffinity(incoming, findings);
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const AffinityTerm& term : spec.terms) {
    visit(Counted::Of(term, term.type == Type::kPreferred
                                ? Counted::Force::kScore
                                : Counted::Force::kRequired));
  }
}

// The other pod's own anti-affinity counts too.
Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders = std::ranges::any_of(
              other.spec->terms, [&](const AffinityTerm& term) {
                return term.type == Type::kRequiredAntiAffinity &&
                       incoming.Selects(term.selector, incoming.pod());
              })};
}

// The weights of the terms that each domain meets, so that the nodes are walked
// once for a key.
absl::flat_hash_map<const Topology*, std::vector<int64_t>> WeightsByDomain(
    const CompiledPod& incoming) {
  absl::flat_hash_map<const Topology*, std::vector<int64_t>> by_domain;
  const auto add = [&](const NodeTally& tally, const Symbol& key,
                       int64_t weight) {
    if (tally.empty() || weight == 0) return;
    const Topology& topology = incoming.nodes().topology(key);
    std::vector<int64_t>& sums = by_domain[&topology];
    sums.resize(topology.domains().size());
    for (const auto& [node, count] : tally) {
      const DomainId domain = topology.DomainOf(node);
      if (domain != kNoDomain) sums[domain] += weight * count;
    }
  };
  for (const AffinityTerm& term : incoming.spec().terms) {
    if (term.type != Type::kPreferred) continue;
    add(incoming.index().Count({{term.selector}}), term.topology_key,
        term.weight);
  }
  for (const TermIndex::Entry* entry :
       incoming.index().terms().Scoring(incoming.pod())) {
    const auto& [term, carriers] = *entry;
    add(carriers, term.topology_key,
        term.type == Type::kRequiredAffinity
            ? incoming.profile().hard_pod_affinity_weight
            : term.weight);
  }
  return by_domain;
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  for (const auto& [topology, sums] : WeightsByDomain(incoming))
    classes.SplitBy(*topology, sums);
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  const auto by_domain = WeightsByDomain(incoming);
  if (by_domain.empty()) return;

  for (const auto& [topology, sums] : by_domain) {
    for (size_t i = 0; i < feasible.size(); ++i) {
      const DomainId domain = topology->DomainOf(feasible[i]);
      if (domain != kNoDomain) scores[i] += sums[domain];
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(scores);
  const auto range = static_cast<double>(highest - lowest);
  for (int64_t& score : scores) {
    // Dividing first loses a point now and then, as it does in kube-scheduler.
    const double share =
        range > 0 ? static_cast<double>(score - lowest) / range : 0;
    score = static_cast<int64_t>(kMaxScore * share);
  }
}

}  // namespace

// An audit finds this fault with the other pod.
const Cause kRepelledByExistingPod = {
    "node(s) didn't satisfy existing pods anti-affinity rules"};

bool IsRepelled(const CompiledPod& incoming, NodeId node,
                absl::FunctionRef<bool(const Pod&)> has_say) {
  const Index& index = incoming.index();
  for (const auto* term :
       index.terms().Repelling(incoming.pod(), NodeSet::Of(node))) {
    for (const Pod* carrier : Neighbours(index, *term).Around(node)) {
      if (has_say(*carrier)) return true;
    }
  }
  return false;
}

const Rule kInterPodAffinity = {.name = "InterPodAffinity",
                                .filter = Filter,
                                .counts = Counts,
                                .influence = InfluenceOf,
                                .score = Score,
                                .split = Split,
                                .default_weight = 2};

}  // namespace lodestone
