// Topology spread that can turn from required to preferred as the pod waits.

#include "rules/framework/clauses.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

// Once relaxed, a node outside every domain is as bad as this much excess.
constexpr int64_t kUnlabelledExcess = 1000;

void Filter(const Subject& subject, Findings& findings) {
  for (const SpreadRule& rule : OwnRulesOf(subject).spread) {
    const Skew skew(subject, rule.constraint, subject.nodes().all());
    const auto detail = [&](NodeId node) { return skew.Describe(node); };
    Enforce(subject, rule,
            {findings.candidates() - skew.labelled(),
             "node(s) didn't match the pod's topologySpread rule (missing "
             "required label)"},
            detail, findings, [](NodeId) { return kUnlabelledExcess; });
    Enforce(
        subject, rule,
        {skew.Exceeding(), "node(s) didn't match the pod's topologySpread rule",
         Remedy::kEviction},
        detail, findings, [&](NodeId node) { return skew.Excess(node); });
  }
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  for (const SpreadRule& rule : OwnRulesOf(subject).spread) {
    if (rule.RequiredAt(subject.age()) &&
        subject.Selects(rule.constraint.selector, other)) {
      return {.helps = true, .hinders = true};
    }
  }
  return {};
}

}  // namespace

extern const Rule kRelaxingSpread = {.name = "RelaxingSpread",
                                     .own = true,
                                     .filter = Filter,
                                     .bearing = BearingOf};

}  // namespace lodestone
