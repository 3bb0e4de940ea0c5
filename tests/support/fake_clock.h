#ifndef LODESTONE_TESTS_SUPPORT_FAKE_CLOCK_H_
#define LODESTONE_TESTS_SUPPORT_FAKE_CLOCK_H_

#include <atomic>
#include <cstdint>

#include "absl/time/time.h"
#include "base/clock.h"

namespace lodestone {

// Stands still until told to advance. Must outlive the Clock that it gives.
class FakeClock {
 public:
  absl::Time Now() const { return absl::FromUnixMillis(millis_ + offset_); }
  void Advance(absl::Duration by) { millis_ += absl::ToInt64Milliseconds(by); }
  // From now on each reading advances it, so that work takes time.
  void AdvanceAtEachReading(absl::Duration by) {
    step_ = absl::ToInt64Milliseconds(by);
  }
  // Moves the wall clock alone.
  void SetSystemClock(absl::Duration by) {
    offset_ += absl::ToInt64Milliseconds(by);
  }

  Clock AsClock() const {
    return [this] {
      return Instant{Now(), absl::Milliseconds(millis_ += step_)};
    };
  }

 private:
  mutable std::atomic<int64_t> millis_ = 1'700'000'000'000;
  std::atomic<int64_t> offset_ = 0;
  std::atomic<int64_t> step_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_SUPPORT_FAKE_CLOCK_H_
