// Which new node takes the place of each that is replaced.

#ifndef LODESTONE_INSIGHT_SIMULATE_NODE_SWAPS_H_
#define LODESTONE_INSIGHT_SIMULATE_NODE_SWAPS_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "insight/simulate/node_edits.h"
#include "workloads/blueprint.h"

namespace lodestone {

struct NodeSwap {
  NodeId old;
  NodeTemplate successor;
};

// For SimulateRequest.replace, by name. `groups` and `workloads` are what the
// request applies.
//
// A successor is in its old node's zone. It is of the applied NodeGroup that
// has the node, or of the only one that is applied, or of the cluster's that
// has the node. Otherwise it is a copy.
absl::StatusOr<std::vector<NodeSwap>> PlanSwaps(
    View& view, const std::string& which, const std::set<std::string>& groups,
    const std::vector<Blueprint>& workloads);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_NODE_SWAPS_H_
