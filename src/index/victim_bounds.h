#ifndef LODESTONE_INDEX_VICTIM_BOUNDS_H_
#define LODESTONE_INDEX_VICTIM_BOUNDS_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/recently_used.h"
#include "index/node_table.h"
#include "model/pod.h"
#include "model/resources.h"

namespace lodestone {

// How much harm an eviction does, apart from budgets and gangs. Less is better.
struct VictimHarm {
  // A pod that has not started counts as starting last.
  static int64_t StartOf(const Pod& pod) {
    return pod.started == 0 ? INT64_MAX : pod.started;
  }
  // It is offset, so that more victims of negative priority never count for
  // less.
  static int64_t CostOf(int32_t priority) {
    return int64_t{priority} - INT32_MIN;
  }

  auto operator<=>(const VictimHarm&) const = default;

  int32_t top_priority = 0;
  // Of all the victims.
  int64_t cost = 0;
  int64_t count = 0;
  // The negated start of the most important victim.
  int64_t earliness = 0;
};

// For each node, a harm that no eviction there can beat, by requests alone. It
// is kept for the latest few sorts of preemptor, and worked out again only for
// the nodes that have changed. Not thread-safe.
class VictimBounds {
 public:
  explicit VictimBounds(const NodeTable& nodes) : nodes_(nodes) {}

  // By node, and valid until the next call. Nothing where no eviction makes
  // room.
  const std::vector<std::optional<VictimHarm>>& For(int32_t priority,
                                                    const Resources& requests);

 private:
  struct Entry {
    int32_t priority;
    Resources requests;
    uint64_t version = 0;
    std::vector<std::optional<VictimHarm>> by_node;
  };

  const NodeTable& nodes_;
  RecentlyUsed<Entry> entries_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_VICTIM_BOUNDS_H_
