#ifndef LODESTONE_RULES_FRAMEWORK_RULE_H_
#define LODESTONE_RULES_FRAMEWORK_RULE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/clock.h"
#include "index/node_set.h"
#include "model/features.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/node_classes.h"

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

// Nodes to be scored, which are some or all of those that passed the filters.
class FeasibleNodes {
 public:
  // `nodes` must outlive this. Those that are left out of it must score as one
  // of those in it.
  FeasibleNodes(absl::Span<const NodeId> nodes, NodeSet all)
      : nodes_(nodes), all_(std::move(all)) {}
  explicit FeasibleNodes(absl::Span<const NodeId> nodes) : nodes_(nodes) {
    for (const NodeId node : nodes) all_.Insert(node);
  }

  size_t size() const { return nodes_.size(); }
  NodeId operator[](size_t i) const { return nodes_[i]; }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }
  const NodeSet& all() const { return all_; }

 private:
  absl::Span<const NodeId> nodes_;
  NodeSet all_;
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
  // Declares each selector by which the rule counts other pods.
  void (*counts)(const PodSpec&, CountedVisitor) = nullptr;
  // Needed if `filter` looks at other pods in any other way. May overstate, but
  // not understate. Others read both through InfluenceOf().
  Influence (*influence)(const CompiledPod&, const Pod& other) = nullptr;
  // Adds the objects besides the pod that change when it takes `node`, which
  // has passed the filter, as they would then be.
  void (*take)(const CompiledPod&, NodeId node,
               std::vector<ObjectPtr>& changed) = nullptr;
  // The inverse, for a pod that has left the index: adds the objects that are
  // then free again.
  void (*give_back)(const Index&, const Pod& gone,
                    std::vector<ObjectPtr>& changed) = nullptr;
  // kube-scheduler gives all the reasons that a node fails for, not the first.
  bool reports_every_reason = false;
  // The DaemonSet controller picks nodes by this filter too.
  bool picks_daemon_nodes = false;
  // The kubelet applies this filter to a pod that no scheduler has seen.
  bool kubelet_checks = false;
  // The filter says which nodes reach the pod's volumes.
  bool follows_volumes = false;

  // The cluster has the score only with this.
  std::optional<Gate> score_gate;
  // Sets scores[i], zero on entry, to at most kMaxScore for feasible[i].
  void (*score)(const CompiledPod&, const FeasibleNodes& feasible,
                absl::Span<int64_t> scores) = nullptr;
  // Parts the nodes that `score` would score differently. A score needs either
  // this or the next.
  void (*split)(const CompiledPod&, NodeClasses&) = nullptr;
  // The filter and score of a node depend only on that node, its pods, the
  // profile, the pod's requests and the RequestMix.
  bool reads_only_demand = false;
  int64_t default_weight = 0;
  // No pod asks for this score, so it is off by default under LeastFragmented.
  bool yields_to_packing = false;
};

using Rules = absl::Span<const Rule* const>;

// In filter order.
Rules AllRules();

// Those that read more than a pod's requests.
Rules RulesBeyondDemand();

// Those of them for which `wanted` holds.
template <typename Predicate>
std::vector<const Rule*> RulesWhere(Predicate wanted) {
  std::vector<const Rule*> rules;
  for (const Rule* rule : AllRules()) {
    if (std::invoke(wanted, *rule)) rules.push_back(rule);
  }
  return rules;
}

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_RULE_H_
