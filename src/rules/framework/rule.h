#ifndef LODESTONE_RULES_FRAMEWORK_RULE_H_
#define LODESTONE_RULES_FRAMEWORK_RULE_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/clock.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"

namespace lodestone {

inline constexpr int64_t kMaxScore = 100;

// What another placed pod can do to a pod's chances under a rule.
struct Influence {
  Influence& operator|=(const Influence& other) {
    helps |= other.helps;
    hinders |= other.hinders;
    return *this;
  }

  bool helps = false;
  bool hinders = false;
};

// One placement rule. Each function may be null. Each does its work on the pod
// once, and then answers for all nodes together.
struct Rule {
  // When the filter is run on the nodes that kube-scheduler offers.
  enum class Use : uint8_t {
    // If the profile lists it.
    kOptional,
    // One of Lodestone's own, which passes any pod that does not use it.
    kAlways,
    // Those nodes have passed kube-scheduler's own filter, which knows more.
    kNever,
  };

  // kube-scheduler's name for the plugin, if it has one.
  absl::string_view name;
  Use use = Use::kOptional;

  // False if `filter` would pass every node. Null means true.
  bool (*applies)(const CompiledPod&) = nullptr;
  void (*filter)(const CompiledPod&, Findings&) = nullptr;
  // Needed if `filter` looks at other pods. May overstate, but not understate.
  Influence (*influence)(const CompiledPod&, const Pod& other) = nullptr;
  // kube-scheduler gives all the reasons that a node fails for, not the first.
  bool reports_every_reason = false;
  // The DaemonSet controller picks nodes by this filter too.
  bool picks_daemon_nodes = false;

  // Sets scores[i], zero on entry, to at most kMaxScore for feasible[i].
  void (*score)(const CompiledPod&, absl::Span<const NodeId> feasible,
                absl::Span<int64_t> scores) = nullptr;
  int64_t default_weight = 0;
};

using Rules = absl::Span<const Rule* const>;

// In filter order.
Rules AllRules();

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_RULE_H_
