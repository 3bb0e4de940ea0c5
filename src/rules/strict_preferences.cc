// Puts the pod's preferred terms above every score: a node pays the weight of
// each term that it does not meet.

#include <cstdlib>

#include "rules/framework/clauses.h"
#include "rules/framework/neighbours.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  if (!OwnRulesOf(subject).strict_preferences) return;
  const auto penalize = [&](const NodeSet& nodes, int64_t weight) {
    findings.Penalize(nodes, [&](NodeId) { return std::abs(weight); });
  };
  for (const auto& [weight, term] : subject.spec().preferred_nodes) {
    penalize(findings.candidates() - subject.nodes().Matching(term), weight);
  }
  for (const AffinityTerm& term : subject.spec().terms) {
    if (term.type != AffinityTerm::Type::kPreferred) continue;
    const NodeSet near =
        Neighbours(subject, {{term.selector}}, term.topology_key).Near();
    penalize(term.weight > 0 ? findings.candidates() - near : near,
             term.weight);
  }
}

}  // namespace

extern const Rule kStrictPreferences = {
    .name = "StrictPreferences", .own = true, .filter = Filter};

}  // namespace lodestone
