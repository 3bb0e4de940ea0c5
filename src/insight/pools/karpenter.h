// Karpenter's NodePools, with their NodeClaims and node classes.

#ifndef LODESTONE_INSIGHT_POOLS_KARPENTER_H_
#define LODESTONE_INSIGHT_POOLS_KARPENTER_H_

#include <string>
#include <vector>

#include "engine/view.h"
#include "insight/pools/pool.h"
#include "model/pod.h"

namespace lodestone {

bool MayHaveKarpenter(const View& view);
bool IsKarpenters(const Node& node);
// By weight, and then by descending name, as Karpenter tries them.
void AddKarpentersPools(const View& view, const NodeIdentities& identities,
                        std::vector<Pool>& pools);

// Whether Karpenter gives its nodes the label though no pool names it.
bool IsWellKnownToKarpenter(const Symbol& key);
// Whether the label is a property of the instance type.
bool TellsInstanceType(const Symbol& key);

// Why Karpenter launches nothing for the pod from this pool, whatever its nodes
// are like. A clause, or empty.
std::string WhyKarpenterRefuses(const Pool& pool, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_KARPENTER_H_
