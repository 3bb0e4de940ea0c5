#ifndef LODESTONE_RULES_FRAMEWORK_SKEW_H_
#define LODESTONE_RULES_FRAMEWORK_SKEW_H_

#include <cstdint>
#include <optional>
#include <string>

#include "index/node_set.h"
#include "index/pod_counts.h"
#include "index/spread_tally.h"
#include "index/topology.h"
#include "model/spread.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// The pods that a spread constraint counts.
inline PodQuery SpreadQuery(const SpreadConstraint& constraint) {
  return {.all_of = {constraint.selector}, .skip_terminating = true};
}

// Those pods by domain, on the nodes of `eligible` that the constraint's
// inclusion policies count. It is valid as long as Index::CountSpread()'s is.
const SpreadTally& TallyOf(const CompiledPod& incoming,
                           const SpreadConstraint& constraint,
                           NodeSet eligible);

// How one required spread constraint stands for the pod. It is valid as long as
// its tally is.
class Skew {
 public:
  // Both must outlive this.
  Skew(const CompiledPod& incoming, const SpreadConstraint& constraint);

  const SpreadTally& tally() const { return tally_; }
  const NodeSet& labelled() const { return topology_.nodes(); }
  // The labelled nodes on which the pod would make the skew too large.
  NodeSet Exceeding() const { return tally_.NodesAbove(limit_); }
  // By how many pods, for one of those.
  int64_t Excess(NodeId node) const {
    return tally_.CountAround(node) - limit_;
  }
  // Why a node that is unlabelled or exceeding fails.
  std::string Describe(NodeId node) const;

 private:
  // Why the minimum is zero, if that is easily overlooked.
  std::string ExplainMinimum() const;

  const CompiledPod& incoming_;
  const SpreadConstraint& constraint_;
  const Topology& topology_;
  const SpreadTally& tally_;
  // The count of the emptiest domain.
  int64_t fewest_ = 0;
  // The most pods that a domain may have, and still take this one.
  int64_t limit_ = 0;
  mutable std::optional<std::string> about_minimum_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_SKEW_H_
