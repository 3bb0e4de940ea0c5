#ifndef LODESTONE_SCHEDULER_ATTEMPTS_H_
#define LODESTONE_SCHEDULER_ATTEMPTS_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/transaction.h"
#include "scheduler/event_queue.h"
#include "scheduler/plan.h"
#include "scheduler/pod_queue.h"
#include "scheduler/stats.h"
#include "scheduler/write_window.h"

namespace lodestone {

// Takes one pod from active to whatever comes of it, through all the replies
// that follow. The engine's lock guards it, so every method takes a
// Transaction.
class Attempts {
 public:
  // All must outlive this. `on_reply` is called when a write has ended.
  Attempts(PodQueue& queue, EventQueue& events, SchedulerStats& stats,
           std::function<void()> on_reply)
      : queue_(queue),
        events_(events),
        stats_(stats),
        on_reply_(std::move(on_reply)) {}

  const WriteWindow& window() const { return window_; }

  void Begin(QueuedPod& entry, Transaction& transaction);
  // For a pod in kAwaitingClaims: binds it, or gives up, if the time has come.
  void ReviewClaims(QueuedPod& entry, Transaction& transaction);
  // For a pod whose deadline has come.
  void Expire(QueuedPod& entry, Transaction& transaction);

  // These are steps of Begin() that a gang's plan takes too.
  void Reserve(QueuedPod& entry, const Decision& decision, NodeId node,
               Transaction& transaction);
  void Preempt(QueuedPod& entry, Eviction eviction, Transaction& transaction);
  // Evicts for `holder`, which holds the node, and has `entry` await the
  // victims.
  void Evict(QueuedPod& entry, const Pod& holder, Eviction eviction,
             Transaction& transaction);
  void BackOff(QueuedPod& entry, const absl::Status& error,
               const Transaction& transaction);
  // Counts the time since the transaction began.
  void CountDecision(const Pod& pod, bool fits, const Transaction& transaction);

 private:
  // Gets the entry, unless that has moved on meanwhile.
  using Then =
      std::function<void(QueuedPod*, Transaction&, const absl::Status&)>;
  // Counts a write as in flight until the result is called.
  Transaction::Then Track(const QueuedPod& entry,
                          const Transaction& transaction, Then then);

  void Bind(QueuedPod& entry, const Symbol& node, Transaction& transaction);

  void Park(QueuedPod& entry, const Failure& failure, Transaction& transaction);
  // Gives the pod's node up, and tries again later.
  void Fail(QueuedPod& entry, const absl::Status& error,
            Transaction& transaction);

  // Writes the condition, the nomination and an event, as far as they are new.
  void Tell(QueuedPod& entry, const Failure& failure, Transaction& transaction);
  void Count(const Pod& pod, const char* result, absl::Duration taken);

  PodQueue& queue_;
  EventQueue& events_;
  SchedulerStats& stats_;
  const std::function<void()> on_reply_;
  WriteWindow window_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_ATTEMPTS_H_
