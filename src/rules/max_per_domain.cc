// At most so many matching pods in each domain.

#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  EnforceCounts(
      subject, OwnRulesOf(subject).max_per_domain,
      "node(s) were in a domain that has its maximum of matching pods",
      findings);
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  return BearingOfCounts(subject, OwnRulesOf(subject).max_per_domain, other);
}

}  // namespace

extern const Rule kMaxPerDomain = {.name = "MaxPerDomain",
                                   .own = true,
                                   .filter = Filter,
                                   .bearing = BearingOf};

}  // namespace lodestone
