#ifndef LODESTONE_SCHEDULER_WRITE_WINDOW_H_
#define LODESTONE_SCHEDULER_WRITE_WINDOW_H_

#include <algorithm>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"

namespace lodestone {

// Bounds the writes in flight. Each quick reply widens the bound, and a slow or
// throttled one halves it, since the API server shares its room for Lodestone
// with the cluster's controllers.
class WriteWindow {
 public:
  static constexpr int kWidest = 128;
  static constexpr int kNarrowest = 2;
  // A write that met a 429 has waited at least this long, for its Retry-After.
  static constexpr absl::Duration kSlow = absl::Seconds(1);

  bool has_room() const { return in_flight_ < limit_; }
  int in_flight() const { return in_flight_; }
  int limit() const { return limit_; }

  void Begin() { ++in_flight_; }

  void End(Uptime began, Uptime now, const absl::Status& outcome) {
    --in_flight_;
    const bool strained = now - began >= kSlow ||
                          absl::IsResourceExhausted(outcome) ||
                          absl::IsUnavailable(outcome);
    // Writes that were already under way say nothing of the narrower bound.
    if (began <= narrowed_at_) return;
    if (strained) narrowed_at_ = now;
    limit_ =
        std::clamp(strained ? limit_ / 2 : limit_ + 1, kNarrowest, kWidest);
  }

 private:
  int in_flight_ = 0;
  int limit_ = kWidest / 4;
  Uptime narrowed_at_ = kLongAgo;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_WRITE_WINDOW_H_
