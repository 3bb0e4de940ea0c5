#ifndef LODESTONE_INSIGHT_SIMULATE_EVICTIONS_H_
#define LODESTONE_INSIGHT_SIMULATE_EVICTIONS_H_

#include <vector>

#include "absl/status/status.h"
#include "index/node_set.h"
#include "insight/simulate/replacer.h"

namespace lodestone {

// The nodes whose pods must go. They are cordoned or tainted already.
struct Disruption {
  // They are emptied in this order.
  std::vector<NodeSet> drains;
  // The nodes that were given a NoExecute taint.
  NodeSet tainted;
  NodeSet failed;
};

// In the order in which their replacements would be scheduled.
std::vector<PodPtr> PodsOn(const View& view, const NodeSet& nodes);

// Takes away the pods that `disruption` evicts, and hands them to `replacer`,
// which has yet to run.
absl::Status BeginEvictions(const Disruption& disruption, Replacer& replacer);
// The same, and then places what their controllers would make instead.
absl::Status Evict(const Disruption& disruption, Replacer& replacer);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_EVICTIONS_H_
