#ifndef LODESTONE_SCHEDULER_STATS_H_
#define LODESTONE_SCHEDULER_STATS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/histogram.h"

namespace lodestone {

// These are kube-scheduler's.
inline constexpr auto kAttemptBounds = DoublingFrom<15>(0.001);
inline constexpr auto kWaitBounds = DoublingFrom<20>(0.01);
inline constexpr auto kVictimBounds = DoublingFrom<7>(1);

struct SchedulerStats {
  // Two label values.
  using Pair = std::pair<std::string, std::string>;

  // Seconds, by schedulerName and result.
  std::map<Pair, Histogram<kAttemptBounds>> attempts;
  Histogram<kAttemptBounds> decisions;
  // Seconds from a pod's arrival to its Binding, by its number of attempts.
  std::map<int, Histogram<kWaitBounds>> waits;
  int64_t preemption_attempts = 0;
  int64_t deallocations = 0;
  Histogram<kVictimBounds> victims;
  int64_t events_written = 0;
  int64_t events_dropped = 0;

  // The rest is as of now. Pods by queue, and by rule and schedulerName.
  std::map<std::string, int64_t> pending;
  std::map<Pair, int64_t> unschedulable;
  int64_t awaiting_claims = 0;
  int64_t writes_in_flight = 0;
  int64_t write_limit = 0;
  int64_t events_queued = 0;
  bool leading = false;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_STATS_H_
