#ifndef LODESTONE_BASE_CLOCK_H_
#define LODESTONE_BASE_CLOCK_H_

#include <functional>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace lodestone {

// Tells the time, from any thread. Tests pass their own.
using Clock = std::function<absl::Time()>;

inline Clock SystemClock() { return &absl::Now; }

}  // namespace lodestone

#endif  // LODESTONE_BASE_CLOCK_H_
