// Puts the pod's preferred terms above every score: a node pays the weight of
// each term that it does not meet.

#include <cstdint>
#include <cstdlib>

#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/neighbours.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

bool Applies(const CompiledPod& incoming) {
  return incoming.own_rules().strict_preferences;
}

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

}  // namespace

extern const Rule kStrictPreferences = {.name = "StrictPreferences",
                                        .use = Rule::Use::kAlways,
                                        .applies = Applies,
                                        .filter = Filter};

}  // namespace lodestone
