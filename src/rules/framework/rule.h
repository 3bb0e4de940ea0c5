#ifndef LODESTONE_RULES_FRAMEWORK_RULE_H_
#define LODESTONE_RULES_FRAMEWORK_RULE_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "index/index.h"
#include "model/pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/profile.h"

namespace lodestone {

inline constexpr int64_t kMaxScore = 100;

// A pod that wants a node, and all that a rule may look at.
struct Subject {
  const PodSpec& spec() const { return *pod.spec; }
  const NodeTable& nodes() const { return index.nodes(); }
  const Node& node(NodeId id) const { return *index.nodes()[id].node; }
  bool Selects(const SelectorRef& selector, const Pod& other) const {
    return index.objects().Selects(*selector, other);
  }
  bool MayShareNodeWith(const Pod& other) const {
    return pod.node_name.empty() || pod.node_name == other.node_name;
  }
  // Zero for a pod that has not been created.
  absl::Duration age() const {
    return pod.created == 0
               ? absl::ZeroDuration()
               : std::max(absl::ZeroDuration(),
                          now - absl::FromUnixSeconds(pod.created));
  }

  const Index& index;
  const Profile& profile;
  const Pod& pod;
  absl::Time now;
};

// What another placed pod can do to the subject's chances under a rule.
struct Bearing {
  Bearing& operator|=(const Bearing& other) {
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
  // kube-scheduler's name for the plugin, if it has one.
  absl::string_view name;
  // One of Lodestone's own: always on, and a no-op for pods that do not use it.
  bool own = false;

  void (*filter)(const Subject&, Findings&) = nullptr;
  // Needed if `filter` looks at other pods. May overstate, but not understate.
  Bearing (*bearing)(const Subject&, const Pod& other) = nullptr;

  // Sets scores[i], zero on entry, to at most kMaxScore for feasible[i].
  void (*score)(const Subject&, absl::Span<const NodeId> feasible,
                absl::Span<int64_t> scores) = nullptr;
  int64_t default_weight = 0;
};

using Rules = absl::Span<const Rule* const>;

// In filter order.
Rules AllRules();

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_RULE_H_
