// Cluster Autoscaler's node groups, from its status ConfigMap.

#ifndef LODESTONE_INSIGHT_POOLS_CLUSTER_AUTOSCALER_H_
#define LODESTONE_INSIGHT_POOLS_CLUSTER_AUTOSCALER_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "insight/pools/pool.h"

namespace lodestone {

bool MayHaveClusterAutoscaler(const View& view);
void AddClusterAutoscalersGroups(const View& view,
                                 const NodeIdentities& identities,
                                 std::vector<Pool>& pools);

// Whether a cloud would give the name `group` to what its users call `name`.
bool IsGroupNamed(absl::string_view group, absl::string_view name);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_CLUSTER_AUTOSCALER_H_
