// What Lodestone's own rules share: each is a Clause, which either rejects the
// nodes that fail it or, as a strict preference, puts them behind the rest.

#ifndef LODESTONE_RULES_FRAMEWORK_CLAUSES_H_
#define LODESTONE_RULES_FRAMEWORK_CLAUSES_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/own_rules.h"
#include "rules/framework/rule.h"

namespace lodestone {

// The shortfall of one unmet clause. It outweighs any sum of preferred weights.
inline constexpr int64_t kClauseCost = 1'000'000;

// Empty for a pod that has none.
const OwnRules& OwnRulesOf(const Subject& subject);

struct Breach {
  NodeSet nodes;
  absl::string_view message;
  Remedy remedy = Remedy::kNone;
};

// `degree` tells how many times kClauseCost a node pays.
void Enforce(
    const Subject& subject, const Clause& clause, Breach breach,
    Findings::Detail detail, Findings& findings,
    absl::FunctionRef<int64_t(NodeId)> degree = [](NodeId) { return 1; });

void EnforceCounts(const Subject& subject, const std::vector<CountRule>& rules,
                   absl::string_view message, Findings& findings);
Bearing BearingOfCounts(const Subject& subject,
                        const std::vector<CountRule>& rules, const Pod& other);

// Whether the pod has strict preferences, or will have once it has waited.
bool HasStrictPreferences(const PodSpec& spec);
// Whether the pod has rules that hold only if Lodestone picks its node: strict
// ones, or ones about other pods, whose nodes it would learn of too late.
bool NeedsChoosing(const PodSpec& spec);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_CLAUSES_H_
