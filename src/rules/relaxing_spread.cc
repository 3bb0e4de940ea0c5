// Topology spread that can turn from required to preferred as the pod waits.

#include <cstdint>

#include "index/node_set.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

constexpr Cause kMissingLabel = {
    "node(s) didn't match the pod's topologySpread rule (missing required "
    "label)",
    "the node doesn't match the pod's topologySpread rule (missing required "
    "label)"};
constexpr Cause kSkewed = {
    "node(s) didn't match the pod's topologySpread rule",
    "the node doesn't match the pod's topologySpread rule"};

// Once relaxed, a node outside every domain is as bad as this much excess.
constexpr int64_t kUnlabelledExcess = 1000;

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const SpreadRule& rule : incoming.own_rules().spread) {
    const Skew skew(incoming, rule.constraint, incoming.nodes().all());
    const auto detail = [&](NodeId node) { return skew.Describe(node); };
    Enforce(incoming, rule,
            {findings.candidates() - skew.labelled(), &kMissingLabel}, detail,
            findings, [](NodeId) { return kUnlabelledExcess; });
    Enforce(incoming, rule, {skew.Exceeding(), &kSkewed, Remedy::kEviction},
            detail, findings, [&](NodeId node) { return skew.Excess(node); });
  }
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  for (const SpreadRule& rule : incoming.own_rules().spread) {
    if (incoming.Requires(rule) &&
        incoming.Selects(rule.constraint.selector, other)) {
      return {.helps = true, .hinders = true};
    }
  }
  return {};
}

}  // namespace

extern const Rule kRelaxingSpread = {.name = "RelaxingSpread",
                                     .use = Rule::Use::kAlways,
                                     .applies = HasOwnRules,
                                     .filter = Filter,
                                     .influence = InfluenceOf};

}  // namespace lodestone
