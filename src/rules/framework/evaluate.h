// Runs rules for a pod, against the index exactly as it stands.

#ifndef LODESTONE_RULES_FRAMEWORK_EVALUATE_H_
#define LODESTONE_RULES_FRAMEWORK_EVALUATE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/fragmentation.h"
#include "rules/framework/rule.h"

namespace lodestone {

Findings RunFilters(const CompiledPod& incoming, Rules rules,
                    NodeSet candidates, Details details = Details::kOmit);

Influence InfluenceOf(const CompiledPod& incoming, Rules rules,
                      const Pod& other);

// Gives `visit` each score of the profile, normalised over `feasible` and
// weighted, in the order of `feasible`.
void RunScores(
    const CompiledPod& incoming, const FeasibleNodes& feasible,
    absl::FunctionRef<void(const Rule&, absl::Span<const int64_t>)> visit);
std::vector<int64_t> TotalScores(const CompiledPod& incoming,
                                 const FeasibleNodes& feasible);

// kube-scheduler fails an attempt that must score an invalid preferred term,
// which the API server lets through.
absl::Status CheckScorable(const PodSpec& spec);

// Of the nodes that passed, of which there must be one, that with the lowest
// shortfall and then the highest total. Ties go the way of the scoring
// strategy, by exact requests, and are then scattered by a hash of the pod's
// name and the node's.
NodeId BestNode(const CompiledPod& incoming, const Findings& findings);

// The same among `nodes`, of which at least one is `preferred`.
NodeId BestAmong(const CompiledPod& incoming, const FeasibleNodes& nodes,
                 const NodeSet& preferred);

// Of nodes with equal totals, that with the highest of this wins. It reads only
// the pod's requests.
class TieBreak {
 public:
  explicit TieBreak(const CompiledPod& incoming);
  double Of(NodeId node) const;

 private:
  const Profile& profile_;
  const NodeTable& nodes_;
  std::optional<Fragmentation> fragmentation_;
};

// For scores: 100 * score / highest, or all zero if the highest is.
void ScaleToHighest(absl::Span<int64_t> scores);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_EVALUATE_H_
