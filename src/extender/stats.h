#ifndef LODESTONE_EXTENDER_STATS_H_
#define LODESTONE_EXTENDER_STATS_H_

#include <cstdint>
#include <map>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "model/kind.h"

namespace lodestone {

// Events since start-up.
struct Counters {
  // Offered nodes turned down, by the first rule that each failed.
  std::map<absl::string_view, int64_t> rejections;
  // Filter calls that turned down every node.
  int64_t unschedulable = 0;
  int64_t reservations = 0;
  int64_t reservations_expired = 0;
  int64_t binds = 0;
  // Binds that the last check stopped, and binds that the API server failed.
  int64_t binds_refused = 0;
  int64_t binds_failed = 0;
  int64_t sample_misses = 0;
  // Nodes held for a steered pod, and distinct pods steered.
  int64_t steers = 0;
  int64_t steered_pods = 0;
  int64_t steers_passed_over = 0;
  int64_t wakes = 0;
  // Errors answered to make a spinning pod back off.
  int64_t spin_brakes = 0;
  // Preemptions that Lodestone ran itself, and their victims.
  int64_t preemptions = 0;
  int64_t evictions = 0;
  // Status patches and deletions that failed.
  int64_t writes_failed = 0;
};

struct Stats {
  struct Watch {
    int64_t objects = 0;
    int64_t lists = 0;
    int64_t skipped = 0;
    // Since the watch was last heard from. Zero for a snapshot from files.
    absl::Duration age;
  };

  Counters counters;
  PerKind<Watch> watches;
  // Pods that count on a node before the watch shows them bound.
  int64_t open_reservations = 0;
  int64_t open_nominations = 0;
  // Rejected pods that will be woken when there is room.
  int64_t waiting_pods = 0;
  // Sizes of the index.
  int64_t placed_pods = 0;
  int64_t selectors = 0;
  int64_t terms = 0;
  int64_t symbols = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_STATS_H_
