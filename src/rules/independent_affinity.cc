// Affinity terms that may each be met by a different pod.

#include "model/pod.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kNotNear = {"node(s) weren't near every pod that the pod needs",
                            "the node isn't near every pod that the pod needs"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  EnforceCounts(incoming, incoming.own_rules().affinity, kNotNear, findings);
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return InfluenceOfCounts(incoming, incoming.own_rules().affinity, other);
}

}  // namespace

extern const Rule kIndependentAffinity = {.name = "IndependentAffinity",
                                          .use = Rule::Use::kAlways,
                                          .applies = HasOwnRules,
                                          .filter = Filter,
                                          .influence = InfluenceOf};

}  // namespace lodestone
