#ifndef LODESTONE_INSIGHT_SIMULATE_ROLLING_REPLACEMENT_H_
#define LODESTONE_INSIGHT_SIMULATE_ROLLING_REPLACEMENT_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "index/node_set.h"
#include "insight/simulate/node_swaps.h"
#include "insight/simulate/replacer.h"

namespace lodestone {

// Swaps nodes for new ones, as `kubectl drain` and a cloud's tools do.
//
// A step adds some nodes, cordons as many, and evicts their pods as fast as the
// budgets allow. It then deletes them. A pod that is left without a node may
// get one in a later step, and until then it counts against its budget.
class RollingReplacement {
 public:
  // `replacer` must outlive this.
  explicit RollingReplacement(Replacer& replacer)
      : replacer_(replacer), view_(replacer.view()) {}

  // Stops at the first node that cannot be drained.
  absl::Status Run(std::span<const NodeSwap> swaps, int surge);
  // Fills in the response, once the replacer has run.
  void Report();

 private:
  using Eviction = Replacer::Eviction;

  // What has happened to the pods of one budget.
  struct Account {
    // Those that were not ready, and whose replacements have a node.
    int gained = 0;
    // The evictions whose replacements have no node, each with whether its pod
    // was healthy.
    std::vector<std::pair<const Eviction*, bool>> open;
  };

  // False if it sticks.
  bool Step(std::span<const NodeSwap> swaps);
  // Returns the pods that the Eviction API refuses for good.
  std::vector<PodPtr> Drain(const NodeSet& nodes);
  bool MayEvict(const Pod& pod);
  // Enters the evictions that are new since the last call.
  void UpdateAccounts();
  void NoteOptOuts(const NodeSet& nodes);
  std::string WhyRefused(const Pod& pod,
                         v1::SimulateResponse::NodeReplacement& report);

  Replacer& replacer_;
  View& view_;
  absl::flat_hash_map<const DisruptionBudget*, Account> accounts_;
  size_t entered_ = 0;
  // The pods that have been evicted. Their replacements are taken to be ready.
  absl::flat_hash_set<std::string> moved_;
  PodPtr refused_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_ROLLING_REPLACEMENT_H_
