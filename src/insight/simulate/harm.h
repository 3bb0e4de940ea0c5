#ifndef LODESTONE_INSIGHT_SIMULATE_HARM_H_
#define LODESTONE_INSIGHT_SIMULATE_HARM_H_

#include <cstdint>

#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Counts what is wrong at the end of a simulation. The verdict follows from
// it, and the searches compare their runs by it.
struct Harm {
  static Harm Of(const v1::SimulateResponse& response);

  int64_t PodsWithoutNode() const {
    return stranded + pending + unplaced - both + stranded_by_outages;
  }
  // Whether every pod comes back after each outage of `fail_each`.
  bool OutagesLoseNothing() const {
    return stranded_by_outages + lost_to_outages == 0;
  }
  bool LeavesMorePodsThan(const Harm& other) const;
  // Also counts evictions, violations and obstacles, but not `not_judged`.
  bool IsWorseThan(const Harm& other) const;

  // Pods without a node: replacements, pods that were pending, pods of the
  // workloads, and replacements in the outages of `fail_each`.
  int64_t stranded = 0;
  int64_t pending = 0;
  int64_t unplaced = 0;
  int64_t stranded_by_outages = 0;
  // Those that count as `stranded`, and again as `unplaced`.
  int64_t both = 0;
  // Pods that are never replaced: after a drain or a failure, and in the
  // outages of `fail_each`.
  int64_t lost = 0;
  int64_t lost_to_outages = 0;
  // Pods that are preempted, or that any eviction ends for good.
  int64_t preempted_or_ended = 0;
  int64_t violations = 0;
  int64_t drain_obstacles = 0;
  // Of the replacement of nodes.
  bool is_stuck = false;
  // Sentences, those of the workloads included.
  int64_t not_judged = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_HARM_H_
