// The rules that Kubernetes lacks, as read from a pod's annotations.

#ifndef LODESTONE_MODEL_OWN_RULES_H_
#define LODESTONE_MODEL_OWN_RULES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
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

// What all of these rules have in common.
struct Clause {
  // Whether it is required of a pod of this age. If not, it is a strict
  // preference.
  bool RequiredAt(absl::Duration age) const { return age < relax_after; }

  bool operator==(const Clause&) const = default;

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

struct OwnRules {
  // Calls `visit` with every Clause.
  template <typename Visit>
  void ForEachClause(Visit visit) const {
    for (const auto& rule : host_labels) visit(rule);
    for (const auto& rule : containers) visit(rule);
    for (const auto& rule : max_per_domain) visit(rule);
    for (const auto& rule : affinity) visit(rule);
    for (const auto& rule : versions) visit(rule);
    for (const auto& rule : spread) visit(rule);
  }

  bool operator==(const OwnRules&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const OwnRules& rules) {
    return H::combine(std::move(hash), rules.fingerprint);
  }

  // Of all that the rules were made from.
  uint64_t fingerprint = 0;

  // Cattle's.
  std::vector<HostLabelRule> host_labels;
  std::vector<CountRule> containers;

  // From kRulesAnnotation.
  std::vector<CountRule> max_per_domain;
  std::vector<CountRule> affinity;
  std::vector<VersionRule> versions;
  std::vector<SpreadRule> spread;
  bool strict_preferences = false;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OWN_RULES_H_
