// What no arrangement of pods can beat, by adding up their requests. A node's
// labels and taints count only if they keep all of those pods off.

#ifndef LODESTONE_INSIGHT_CAPACITY_BOUNDS_H_
#define LODESTONE_INSIGHT_CAPACITY_BOUNDS_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "insight/capacity/node_supply.h"
#include "model/pod.h"

namespace lodestone {

// `view` has every pod placed, with the nodes of `supply`. The pods for which
// `is_new` holds were placed by the simulation. With a `key`, any one of its
// domains must be spare.
int64_t FewestNodesToAdd(const View& view, const std::deque<NodeShape>& supply,
                         absl::FunctionRef<bool(const Pod&)> is_new,
                         const Symbol& key);

// The most of `candidates` that could go, likewise.
int64_t MostNodesToRemove(const View& view, const NodeSet& candidates,
                          const Symbol& key);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_BOUNDS_H_
