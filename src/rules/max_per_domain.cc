// At most so many matching pods in each domain.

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

constexpr absl::string_view kList = "maxPerDomain";
constexpr Cause kDomainFull = {
    "node(s) were in a domain that has its maximum of matching pods",
    "the node is in a domain that has its maximum of matching pods"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  EnforceCounts(incoming, kList, kDomainFull, findings);
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const CountRule& rule : ClausesOf<CountRule>(spec, kList))
    visit(Counted::Of(rule));
}

}  // namespace

extern const Rule kMaxPerDomain = {.name = "MaxPerDomain",
                                   .use = Rule::Use::kAlways,
                                   .applies = HasOwnRules,
                                   .filter = Filter,
                                   .counts = Counts};

}  // namespace lodestone
