#ifndef LODESTONE_EXTENDER_STATS_H_
#define LODESTONE_EXTENDER_STATS_H_

#include <cstdint>
#include <map>

#include "absl/strings/string_view.h"
#include "engine/stats.h"

namespace lodestone {

// Events since start-up.
struct ExtenderCounters {
  // Offered nodes turned down, by the first rule that each failed.
  std::map<absl::string_view, int64_t> rejections;
  // Filter calls that turned down every node.
  int64_t unschedulable = 0;
  int64_t sample_misses = 0;
  // Nodes held for a steered pod, and distinct pods steered.
  int64_t steers = 0;
  int64_t steered_pods = 0;
  int64_t steers_passed_over = 0;
  int64_t wakes = 0;
  // Errors answered to make a spinning pod back off.
  int64_t spin_brakes = 0;
};

struct Stats : EngineStats, ExtenderCounters {
  // Rejected pods that will be woken when there is room.
  int64_t waiting_pods = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_STATS_H_
