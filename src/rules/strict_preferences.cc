// Puts the pod's preferred terms above every score: a node pays the weight of
// each term that it does not meet.

#include <cstdint>
#include <cstdlib>

#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/neighbours.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

bool IsStrict(const PodSpec& spec) {
  return spec.own_rules && spec.own_rules->strict_preferences;
}

bool Applies(const CompiledPod& incoming) { return IsStrict(incoming.spec()); }

void Filter(const CompiledPod& incoming, Findings& findings) {
  const auto penalize = [&](const NodeSet& nodes, int64_t weight) {
    findings.Penalize(nodes, [&](NodeId) { return std::abs(weight); });
  };
  for (const auto& [weight, term] : incoming.spec().preferred_nodes) {
    penalize(findings.candidates() - incoming.nodes().Matching(term), weight);
  }
  for (const AffinityTerm& term : incoming.spec().terms) {
    if (term.type != AffinityTerm::Type::kPreferred) continue;
    const NodeSet near =
        Neighbours(incoming.index(), {{term.selector}}, term.topology_key)
            .Near();
    penalize(term.weight > 0 ? findings.candidates() - near : near,
             term.weight);
  }
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  if (!IsStrict(spec)) return;
  for (const AffinityTerm& term : spec.terms) {
    if (term.type == AffinityTerm::Type::kPreferred)
      visit(Counted::Of(term, Counted::Force::kStrictPreference));
  }
}

}  // namespace

extern const Rule kStrictPreferences = {.name = "StrictPreferences",
                                        .use = Rule::Use::kAlways,
                                        .applies = Applies,
                                        .filter = Filter,
                                        .counts = Counts};

}  // namespace lodestone
