// What Lodestone's own rules share: each is a Clause, which either rejects the
// nodes that fail it or, as a strict preference, puts them behind the rest.

#ifndef LODESTONE_RULES_FRAMEWORK_CLAUSES_H_
#define LODESTONE_RULES_FRAMEWORK_CLAUSES_H_

#include <cstdint>
#include <functional>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "index/node_set.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

// The shortfall of one unmet clause. It outweighs any sum of preferred weights.
inline constexpr int64_t kClauseCost = 1'000'000;

inline bool HasOwnRules(const CompiledPod& incoming) {
  return static_cast<bool>(incoming.spec().own_rules);
}

// The pod's clauses of that list and shape.
template <typename Shape>
auto ClausesOf(const PodSpec& spec, absl::string_view list) {
  absl::InlinedVector<std::reference_wrapper<const Shape>, 4> found;
  if (!spec.own_rules) return found;
  for (const AnyClause& any : spec.own_rules->clauses) {
    const Shape* clause = std::get_if<Shape>(&any);
    if (clause && clause->list == list) found.emplace_back(*clause);
  }
  return found;
}

struct Breach {
  NodeSet nodes;
  const Cause* cause;
  Remedy remedy = Remedy::kNone;
};

// `degree` tells how many times kClauseCost a node pays.
void Enforce(
    const CompiledPod& incoming, const Clause& clause, Breach breach,
    Findings::Detail detail, Findings& findings,
    absl::FunctionRef<int64_t(NodeId)> degree = [](NodeId) { return 1; });

// Enforces the CountRules of that list.
void EnforceCounts(const CompiledPod& incoming, absl::string_view list,
                   const Cause& cause, Findings& findings);

// Whether the pod has strict preferences, or will have once it has waited.
bool HasStrictPreferences(const PodSpec& spec);
// Whether the pod has rules that hold only if Lodestone picks its node: strict
// ones, or ones about other pods, whose nodes it would learn of too late.
bool NeedsChoosing(const PodSpec& spec);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_CLAUSES_H_
