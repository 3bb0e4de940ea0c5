// Affinity terms that may each be met by a different pod.

#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  EnforceCounts(subject, OwnRulesOf(subject).affinity,
                "node(s) weren't near every pod that the pod needs", findings);
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  return BearingOfCounts(subject, OwnRulesOf(subject).affinity, other);
}

}  // namespace

extern const Rule kIndependentAffinity = {.name = "IndependentAffinity",
                                          .own = true,
                                          .filter = Filter,
                                          .bearing = BearingOf};

}  // namespace lodestone
