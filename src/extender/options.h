#ifndef LODESTONE_EXTENDER_OPTIONS_H_
#define LODESTONE_EXTENDER_OPTIONS_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/clock.h"
#include "rules/framework/profile.h"

namespace lodestone {

enum class Placement {
  // Filter returns every node that passes, and prioritize ranks them.
  kRank,
  // Filter returns the best node alone, and reserves it.
  kChoose,
};

struct ExtenderOptions {
  Placement placement = Placement::kRank;
  // Nominate a node when the scheduler's sample misses the good ones.
  bool steer = false;
  // Evict lower-priority pods when the scheduler cannot see that it would help.
  bool preempt = false;
  // The schedulerNames served. Empty serves all.
  std::vector<std::string> scheduler_names;
  Profile profile = Profile::Default();
  // The scheduler may wait ten minutes for volumes before it binds.
  absl::Duration reservation_timeout = absl::Minutes(11);
  // Verbs fail once any watch has been silent for this long.
  absl::Duration max_staleness = absl::Minutes(3);
  Clock clock = SystemClock();
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_OPTIONS_H_
