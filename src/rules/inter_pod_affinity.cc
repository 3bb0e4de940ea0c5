#include "rules/inter_pod_affinity.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "rules/framework/neighbours.h"

namespace lodestone {
namespace {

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

void FilterByAffinity(const Subject& subject, Findings& findings) {
  const PodQuery query = AffinityQuery(subject.spec());
  if (query.all_of.empty()) return;
  std::vector<Neighbours> per_term;
  per_term.reserve(query.all_of.size());
  for (const AffinityTerm& term : subject.spec().terms) {
    if (term.type == Type::kRequiredAffinity) {
      per_term.emplace_back(subject, query, term.topology_key);
    }
  }
  // Without this, a group of pods that want each other could never start.
  const bool first_of_group =
      query.Matches(subject.pod, subject.index.objects()) &&
      std::ranges::all_of(per_term, [](const Neighbours& n) {
        return n.tally().occupied().empty();
      });
  for (const Neighbours& neighbours : per_term) {
    findings.Reject(
        findings.candidates() -
            (first_of_group ? neighbours.labelled() : neighbours.Near()),
        "node(s) didn't match pod affinity rules", Remedy::kNone,
        [&](NodeId node) {
          return neighbours.DescribeAbsence(
              node, absl::StrJoin(query.all_of, " and ",
                                  [](std::string* out, const SelectorRef& s) {
                                    out->append(s->ToString());
                                  }));
        });
  }
}

void FilterByAntiAffinity(const Subject& subject, Findings& findings) {
  for (const AffinityTerm& term : subject.spec().terms) {
    if (term.type != Type::kRequiredAntiAffinity) continue;
    const Neighbours neighbours(subject, {{term.selector}}, term.topology_key);
    findings.Reject(
        neighbours.Near(), "node(s) didn't match pod anti-affinity rules",
        Remedy::kEviction, [&](NodeId node) {
          return neighbours.DescribePresence(node, term.selector->ToString());
        });
  }
}

void FilterByOthersAntiAffinity(const Subject& subject, Findings& findings) {
  for (const TermIndex::Entry* entry :
       subject.index.TermsMatching(subject.pod)) {
    if (entry->first.type != Type::kRequiredAntiAffinity) continue;
    const Neighbours carriers(subject, *entry);
    findings.Reject(carriers.Near(),
                    "node(s) didn't satisfy existing pods anti-affinity rules",
                    Remedy::kEviction, [&](NodeId node) {
                      return absl::StrCat(carriers.Witness(node).FullName(),
                                          " keeps ",
                                          entry->first.selector->ToString(),
                                          " out of ", carriers.DomainOf(node));
                    });
  }
}

void Filter(const Subject& subject, Findings& findings) {
  FilterByAffinity(subject, findings);
  FilterByAntiAffinity(subject, findings);
  FilterByOthersAntiAffinity(subject, findings);
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  const auto selects = [&](const Pod& carrier, Type type, const Pod& pod) {
    return std::ranges::any_of(
        carrier.spec->terms, [&](const AffinityTerm& term) {
          return term.type == type && subject.Selects(term.selector, pod);
        });
  };
  const bool wanted = selects(subject.pod, Type::kRequiredAffinity, other);
  // A wanted pod elsewhere also ends the subject's being first of its group.
  return {.helps = wanted,
          .hinders = wanted ||
                     selects(subject.pod, Type::kRequiredAntiAffinity, other) ||
                     selects(other, Type::kRequiredAntiAffinity, subject.pod)};
}

void Score(const Subject& subject, absl::Span<const NodeId> feasible,
           absl::Span<int64_t> scores) {
  // Weights are summed by domain first, so the nodes are walked once for a key.
  absl::flat_hash_map<const Topology*, std::vector<int64_t>> by_domain;
  const auto add = [&](const NodeTally& tally, const Symbol& key,
                       int64_t weight) {
    if (tally.empty() || weight == 0) return;
    const Topology& topology = subject.nodes().topology(key);
    std::vector<int64_t>& sums = by_domain[&topology];
    sums.resize(topology.domains().size());
    for (const auto& [node, count] : tally) {
      const DomainId domain = topology.DomainOf(node);
      if (domain != kNoDomain) sums[domain] += weight * count;
    }
  };
  for (const AffinityTerm& term : subject.spec().terms) {
    if (term.type != Type::kPreferred) continue;
    add(subject.index.Count({{term.selector}}), term.topology_key, term.weight);
  }
  for (const TermIndex::Entry* entry :
       subject.index.TermsMatching(subject.pod)) {
    const auto& [term, carriers] = *entry;
    add(carriers, term.topology_key,
        term.type == Type::kRequiredAffinity
            ? subject.profile.hard_pod_affinity_weight
            : term.weight);
  }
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

bool IsRepelled(const Subject& subject, NodeId node,
                absl::FunctionRef<bool(const Pod&)> has_say) {
  for (const TermIndex::Entry* entry :
       subject.index.TermsMatching(subject.pod)) {
    const auto& [term, carriers] = *entry;
    const Topology& topology = subject.nodes().topology(term.topology_key);
    const DomainId domain = topology.DomainOf(node);
    if (term.type != Type::kRequiredAntiAffinity || domain == kNoDomain)
      continue;
    for (const auto& [host, count] : carriers) {
      if (topology.DomainOf(host) != domain) continue;
      for (const Pod* pod : subject.nodes()[host].pods) {
        const auto& terms = pod->spec->terms;
        if (has_say(*pod) && std::ranges::find(terms, term) != terms.end())
          return true;
      }
    }
  }
  return false;
}

const Rule kInterPodAffinity = {.name = "InterPodAffinity",
                                .filter = Filter,
                                .bearing = BearingOf,
                                .score = Score,
                                .default_weight = 2};

}  // namespace lodestone
