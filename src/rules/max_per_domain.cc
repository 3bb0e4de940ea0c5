// At most so many matching pods in each domain.

#include "model/pod.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kDomainFull = {
    "node(s) were in a domain that has its maximum of matching pods",
    "the node is in a domain that has its maximum of matching pods"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  EnforceCounts(incoming, incoming.own_rules().max_per_domain, kDomainFull,
                findings);
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return InfluenceOfCounts(incoming, incoming.own_rules().max_per_domain,
                           other);
}

}  // namespace

extern const Rule kMaxPerDomain = {.name = "MaxPerDomain",
                                   .use = Rule::Use::kAlways,
                                   .applies = HasOwnRules,
                                   .filter = Filter,
                                   .influence = InfluenceOf};

}  // namespace lodestone
