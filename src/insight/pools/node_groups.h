// The NodeGroups that users write.

#ifndef LODESTONE_INSIGHT_POOLS_NODE_GROUPS_H_
#define LODESTONE_INSIGHT_POOLS_NODE_GROUPS_H_

#include <vector>

#include "engine/view.h"
#include "insight/pools/pool.h"

namespace lodestone {

// One that has the name of a group of Cluster Autoscaler's takes its place, and
// keeps its health.
void AddNodeGroups(const View& view, std::vector<Pool>& pools);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_NODE_GROUPS_H_
