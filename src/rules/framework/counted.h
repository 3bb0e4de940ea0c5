// What a rule declares of the pods that it counts. Reservations, holds, moves,
// gangs and advice read this, and know no rule by name.

#ifndef LODESTONE_RULES_FRAMEWORK_COUNTED_H_
#define LODESTONE_RULES_FRAMEWORK_COUNTED_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "base/symbol.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "model/spread.h"

namespace lodestone {

// The pods that one term, constraint or clause counts. It points into the
// pod's spec.
struct Counted {
  // What the rule wants of the node's domain.
  enum class Aim : uint8_t {
    kEnough,
    kFew,
    // No more than the others have, so a pod in any domain matters.
    kEven,
  };
  enum class Force : uint8_t {
    // Until its clause relaxes, if it has one.
    kRequired,
    kStrictPreference,
    // Only a score reads it.
    kScore,
  };

  static Counted Of(const CountRule& rule) {
    return {.selector = rule.selector,
            .topology_key = rule.topology_key,
            .aim = rule.max_pods ? Aim::kFew : Aim::kEnough,
            .clause = &rule,
            .most = rule.max_pods.value_or(0)};
  }
  static Counted Of(const SpreadConstraint& constraint,
                    const Clause* clause = nullptr) {
    return {.selector = constraint.selector,
            .topology_key = constraint.topology_key,
            .aim = Aim::kEven,
            .force = constraint.required ? Force::kRequired : Force::kScore,
            .clause = clause,
            .spread = &constraint};
  }
  static Counted Of(const AffinityTerm& term, Force force) {
    const bool repels = term.type == AffinityTerm::Type::kRequiredAntiAffinity;
    return {.selector = term.selector,
            .topology_key = term.topology_key,
            .aim = repels || term.weight < 0 ? Aim::kFew : Aim::kEnough,
            .force = force,
            .mutual = repels};
  }

  bool RequiredAt(absl::Duration age) const {
    return force == Force::kRequired && (!clause || clause->RequiredAt(age));
  }

  const SelectorRef& selector;
  // Empty for the node itself.
  const Symbol& topology_key;
  Aim aim;
  Force force = Force::kRequired;
  // Whether the counted pods must honour it too, when they are placed.
  bool mutual = false;
  // Null for Kubernetes' rules.
  const Clause* clause = nullptr;
  // Set if a Skew judges it.
  const SpreadConstraint* spread = nullptr;
  // With kFew: how many the domain may hold, if that is more than one.
  int32_t most = 0;
};

using CountedVisitor = absl::FunctionRef<void(const Counted&)>;

// Visits what each rule declares, in filter order. A profile's default spread
// constraints are no part of a spec; CompiledPod::ForEachCounted() adds them.
void ForEachCounted(const PodSpec& spec, CountedVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_COUNTED_H_
