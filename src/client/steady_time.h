#ifndef LODESTONE_CLIENT_STEADY_TIME_H_
#define LODESTONE_CLIENT_STEADY_TIME_H_

#include <algorithm>
#include <chrono>

#include "absl/time/time.h"

namespace lodestone {

// For deadlines, which must not move when the system's clock is set. Comparable
// only with its own results.
inline absl::Time SteadyNow() {
  return absl::UnixEpoch() +
         absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

// A timeout for poll(2) that ends at `deadline`, or in a minute if sooner.
inline int MillisecondsUntil(absl::Time deadline) {
  const absl::Duration left = std::clamp(
      deadline - SteadyNow(), absl::ZeroDuration(), absl::Minutes(1));
  return static_cast<int>(
      absl::ToInt64Milliseconds(absl::Ceil(left, absl::Milliseconds(1))));
}

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_STEADY_TIME_H_
