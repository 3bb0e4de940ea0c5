#ifndef LODESTONE_SHADOW_SHADOW_H_
#define LODESTONE_SHADOW_SHADOW_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <stop_token>

#include "absl/base/thread_annotations.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "engine/engine.h"
#include "engine/options.h"
#include "engine/transaction.h"
#include "model/object.h"
#include "shadow/arrivals.h"
#include "shadow/compare.h"
#include "shadow/history.h"
#include "shadow/report.h"

namespace lodestone {

// Follows other schedulers, compares what they decide with what the engine
// would, and writes nothing.
//
// The engine's snapshot is kept kDelay behind the watches. Each decision is so
// judged in the cluster as it was, and yet with what came next in sight.
// Only one thread may call Step(). The rest is thread-safe.
class Shadow {
 public:
  static constexpr absl::Duration kDelay = absl::Seconds(3);
  // A decision that has waited this much longer is skipped.
  static constexpr absl::Duration kMaxBacklog = absl::Seconds(10);
  // How much longer a disagreement waits for proof that no watch lags.
  static constexpr absl::Duration kCatchUpPatience = absl::Seconds(5);
  static constexpr absl::Duration kStepInterval = absl::Milliseconds(20);
  static constexpr size_t kMaxKept = 20;
  // No more disagreements are kept once they hold this many objects.
  static constexpr size_t kMaxKeptObjects = 50'000;

  // As Watcher's functions of these names.
  struct Watches {
    std::function<void()> catch_up;
    std::function<Uptime()> caught_up_to;
  };

  // `engine` must outlive this, and have no other source of objects.
  Shadow(Engine& engine, Watches watches);

  // For the watches.
  Arrivals& sink() { return arrivals_; }

  // Applies and judges what is due. Call it every kStepInterval.
  void Step(const std::stop_token& stop = {});

  ShadowReport GetReport() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // False if the arrival must wait for the watches to catch up.
  bool Apply(const Arrival& arrival, bool is_behind);
  bool Judge(const Arrival& arrival, bool is_behind, Transaction& transaction);
  void JudgeListedPods();
  Moment MomentOf(Transaction& transaction) const;
  void Record(const Comparison& comparison, const Pod& pod,
              const Decider& decide) ABSL_LOCKS_EXCLUDED(mutex_);

  Engine& engine_;
  // The engine's, but any gang is judged as the own loop would judge it.
  EngineOptions options_;
  const Watches watches_;
  Arrivals arrivals_;

  // The thread that calls Step() has these.
  std::deque<Arrival> later_;
  History history_;
  bool was_ready_ = false;
  Uptime caught_up_to_ = kLongAgo;
  // When the watches were last asked to catch up.
  Uptime asked_at_ = kLongAgo;
  // Whether the first of `later_` waits for that.
  bool is_waiting_ = false;

  // It is taken after the engine's lock.
  mutable Mutex mutex_;
  ShadowReport report_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_SHADOW_H_
