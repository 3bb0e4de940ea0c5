#ifndef LODESTONE_INDEX_NODE_SET_H_
#define LODESTONE_INDEX_NODE_SET_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "base/bitset.h"

namespace lodestone {

// Dense, and reused once its node is gone.
using NodeId = uint32_t;
using NodeSet = Bitset;

// How many pods of some sort each node has. A node with none is absent, so a
// walk costs no more than the nodes, however many pods there are.
using NodeTally = absl::flat_hash_map<NodeId, int32_t>;

inline void Adjust(NodeTally& tally, NodeId node, int32_t by) {
  const auto entry = tally.try_emplace(node, 0).first;
  entry->second += by;
  if (entry->second == 0) tally.erase(entry);
}

}  // namespace lodestone

#endif  // LODESTONE_INDEX_NODE_SET_H_
