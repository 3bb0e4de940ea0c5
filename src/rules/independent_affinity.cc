// Affinity terms that may each be met by a different pod.

#include "absl/strings/string_view.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr absl::string_view kList = "podAffinity";
constexpr Cause kNotNear = {"node(s) weren't near every pod that the pod needs",
                            "the node isn't near every pod that the pod needs"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  EnforceCounts(incoming, kList, kNotNear, findings);
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const CountRule& rule : ClausesOf<CountRule>(spec, kList))
    visit(Counted::Of(rule));
}

}  // namespace

extern const Rule kIndependentAffinity = {.name = "IndependentAffinity",
                                          .use = Rule::Use::kAlways,
                                          .applies = HasOwnRules,
                                          .filter = Filter,
                                          .counts = Counts};

}  // namespace lodestone
