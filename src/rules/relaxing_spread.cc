// Topology spread that can turn from required to preferred as the pod waits.

#include <cstdint>

#include "absl/strings/string_view.h"
#include "index/node_set.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

constexpr absl::string_view kList = "topologySpread";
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
  for (const SpreadRule& rule : ClausesOf<SpreadRule>(incoming.spec(), kList)) {
    const Skew skew(incoming, rule.constraint);
    const auto detail = [&](NodeId node) { return skew.Describe(node); };
    Enforce(incoming, rule,
            {findings.candidates() - skew.labelled(), &kMissingLabel}, detail,
            findings, [](NodeId) { return kUnlabelledExcess; });
    Enforce(incoming, rule, {skew.Exceeding(), &kSkewed, Remedy::kEviction},
            detail, findings, [&](NodeId node) { return skew.Excess(node); });
  }
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const SpreadRule& rule : ClausesOf<SpreadRule>(spec, kList))
    visit(Counted::Of(rule.constraint, &rule));
}

}  // namespace

extern const Rule kRelaxingSpread = {.name = "RelaxingSpread",
                                     .use = Rule::Use::kAlways,
                                     .applies = HasOwnRules,
                                     .filter = Filter,
                                     .counts = Counts};

}  // namespace lodestone
