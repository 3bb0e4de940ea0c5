// The nodes that a pool could add for one pod.

#ifndef LODESTONE_INSIGHT_POOLS_OFFERS_H_
#define LODESTONE_INSIGHT_POOLS_OFFERS_H_

#include <vector>

#include "engine/view.h"
#include "insight/pools/pool.h"
#include "model/pod.h"

namespace lodestone {

// Each known size of the pool, with the labels and zones that it could have.
// They need not suit the pod.
std::vector<NodeTemplate> KnownOffers(const View& view, const Pool& pool,
                                      const Pod& pod);

// For a pool of Karpenter's: the same for a size that holds any pod, with any
// labels that the pool does not rule out. If none suits the pod, no node of the
// pool does.
std::vector<NodeTemplate> OffersOfAnySize(const View& view, const Pool& pool,
                                          const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_OFFERS_H_
