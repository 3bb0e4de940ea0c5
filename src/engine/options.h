#ifndef LODESTONE_ENGINE_OPTIONS_H_
#define LODESTONE_ENGINE_OPTIONS_H_

#include <algorithm>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/clock.h"
#include "model/pod.h"
#include "rules/framework/profile.h"

namespace lodestone {

struct EngineOptions {
  bool Serves(const PodSpec& spec) const {
    return scheduler_names.empty() ||
           std::ranges::count(scheduler_names, spec.scheduler_name.str()) > 0;
  }

  // The schedulerNames served. Empty serves all.
  std::vector<std::string> scheduler_names;
  Profile profile = Profile::Default();

  // A scheduler may wait ten minutes for volumes before it binds.
  absl::Duration reservation_timeout = absl::Minutes(11);
  // The engine is not ready once any watch has been silent for this long.
  absl::Duration max_staleness = absl::Minutes(3);

  Clock clock = SystemClock();
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_OPTIONS_H_
