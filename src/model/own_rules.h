// The rules that Kubernetes lacks, as read from a pod's annotations.

#ifndef LODESTONE_MODEL_OWN_RULES_H_
#define LODESTONE_MODEL_OWN_RULES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/symbol.h"
#include "model/cattle_label.h"
#include "model/pod_selector.h"
#include "model/spread.h"
#include "model/version.h"

namespace lodestone {

inline constexpr absl::string_view kRulesAnnotation =
    "lodestone.scheduling/rules";
// The list of the clauses that are read from Cattle's annotations.
inline constexpr absl::string_view kCattleList = "cattle";

// What all of these rules have in common.
struct Clause {
  // Whether it is required of a pod of this age. If not, it is a strict
  // preference.
  bool RequiredAt(absl::Duration age) const { return age < relax_after; }

  bool operator==(const Clause&) const = default;

  // Its rule finds it by this: a field of the annotation, or kCattleList.
  Symbol list;
  // Minus infinity for Cattle's soft rules.
  absl::Duration relax_after = absl::InfiniteDuration();
  // Where it was written, for explanations: "maxPerDomain[0]".
  std::string source;
};

// The node has, or lacks, a label.
struct HostLabelRule : Clause {
  bool operator==(const HostLabelRule&) const = default;

  CattleLabel label;
  bool negated = false;
};

// A bound on the matching pods in the node's domain.
struct CountRule : Clause {
  bool operator==(const CountRule&) const = default;

  SelectorRef selector;
  // Empty for the node itself.
  Symbol topology_key;
  // If set, at most this many. If not, at least one.
  std::optional<int32_t> max_pods;
  // Whether the incoming pod is one of them when it matches: it then takes one
  // of `max_pods`, or may be the first of its group. Not so in Cattle.
  bool counts_self = false;
};

struct VersionRule : Clause {
  enum class Field : uint8_t { kLabel, kKubelet, kKernel, kRuntime };

  bool operator==(const VersionRule&) const = default;

  Field field = Field::kLabel;
  // The label's key, or the field's name.
  Symbol key;
  Version bound;
  // Which outcomes of the comparison pass.
  bool older = false;
  bool equal = false;
  bool newer = false;
};

struct SpreadRule : Clause {
  bool operator==(const SpreadRule&) const = default;

  SpreadConstraint constraint;
};

// The shapes that a clause can have. Several rules may share one.
using AnyClause =
    std::variant<HostLabelRule, CountRule, VersionRule, SpreadRule>;

inline const Clause& AsClause(const AnyClause& any) {
  return std::visit([](const Clause& clause) -> auto& { return clause; }, any);
}

struct OwnRules {
  template <typename Visit>
  void ForEachClause(Visit visit) const {
    for (const AnyClause& clause : clauses) visit(AsClause(clause));
  }

  bool operator==(const OwnRules&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const OwnRules& rules) {
    return H::combine(std::move(hash), rules.fingerprint);
  }

  // Of all that the rules were made from.
  uint64_t fingerprint = 0;
  // In the order in which they were read.
  std::vector<AnyClause> clauses;
  bool strict_preferences = false;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OWN_RULES_H_
