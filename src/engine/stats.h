#ifndef LODESTONE_ENGINE_STATS_H_
#define LODESTONE_ENGINE_STATS_H_

#include <cstdint>

#include "absl/time/time.h"
#include "model/kind.h"

namespace lodestone {

// Events since start-up.
struct EngineCounters {
  int64_t reservations = 0;
  int64_t reservations_expired = 0;
  int64_t binds = 0;
  // Binds that the last check stopped, and binds that the API server failed.
  int64_t binds_refused = 0;
  int64_t binds_failed = 0;
  // Preemptions that Lodestone ran itself, and their victims.
  int64_t preemptions = 0;
  int64_t evictions = 0;
  // Status patches and deletions that failed.
  int64_t writes_failed = 0;
};

struct EngineStats : EngineCounters {
  struct Watch {
    int64_t objects = 0;
    int64_t lists = 0;
    int64_t skipped = 0;
    // Since the watch was last heard from. Zero for a snapshot from files.
    absl::Duration age;
    bool unlisted = false;
  };

  PerKind<Watch> watches;

  // Pods that count on a node before the watch shows them bound.
  int64_t open_reservations = 0;
  int64_t open_nominations = 0;

  // Sizes of the index.
  int64_t placed_pods = 0;
  int64_t selectors = 0;
  int64_t terms = 0;
  int64_t symbols = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_STATS_H_
