#ifndef LODESTONE_BASE_CLOCK_H_
#define LODESTONE_BASE_CLOCK_H_

#include <algorithm>
#include <chrono>
#include <functional>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace lodestone {

// The time since some fixed moment. Setting the system's clock does not move
// it, so every timeout is measured in it.
using Uptime = absl::Duration;

inline constexpr Uptime kNever = absl::InfiniteDuration();
inline constexpr Uptime kLongAgo = -absl::InfiniteDuration();

inline Uptime UptimeNow() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

// A timeout for poll(2) that ends at `deadline`, or in a minute if sooner.
inline int MillisecondsUntil(Uptime deadline) {
  const absl::Duration left = std::clamp(
      deadline - UptimeNow(), absl::ZeroDuration(), absl::Minutes(1));
  return static_cast<int>(
      absl::ToInt64Milliseconds(absl::Ceil(left, absl::Milliseconds(1))));
}

struct Instant {
  // Only for comparing with the timestamps of objects, and for writing them.
  absl::Time wall;
  Uptime uptime;
};

// Tells the time, from any thread. Tests pass their own.
using Clock = std::function<Instant()>;

inline Clock SystemClock() {
  return [] { return Instant{absl::Now(), UptimeNow()}; };
}

}  // namespace lodestone

#endif  // LODESTONE_BASE_CLOCK_H_
