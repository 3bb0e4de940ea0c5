#ifndef LODESTONE_SCHEDULER_WAKER_H_
#define LODESTONE_SCHEDULER_WAKER_H_

#include <cstdint>
#include <vector>

#include "engine/transaction.h"
#include "scheduler/gang_attempts.h"
#include "scheduler/pod_queue.h"

namespace lodestone {

// Wakes the unschedulable pods that a change has helped, and no others.
//
// After a change it goes through the groups of like pods, most important first,
// and asks the index about one pod of each. It wakes just that one, and asks
// again once that has been placed. However many pods wait, this takes a bounded
// share of the time.
class Waker {
 public:
  // All must outlive this.
  Waker(PodQueue& queue, Planner& planner, GangAttempts& gangs)
      : queue_(queue), planner_(planner), gangs_(gangs) {}

  // Something other than a pod has changed, so what pods were told may be out
  // of date.
  void NoteOtherChange() { restate_next_ = true; }
  // A bound pod has gone, so those that its node is held for may fit.
  void NoteGone(const Pod& pod, const Index& index);
  // A pod of that likeness has been dealt with, so the next one may be.
  void AskAgain(const Likeness& likeness) {
    if (queue_.FindGroup(likeness)) due_.push_back(likeness);
  }

  // Asks about one group, if one is due. Pods that a change has helped are to
  // be woken before any newer pod can take their room, but active pods get
  // their turn once a round has taken long.
  bool Step(Transaction& transaction);

 private:
  void BeginRound(const Transaction& transaction);
  void Review(PodQueue::Group& group, Transaction& transaction);

  PodQueue& queue_;
  Planner& planner_;
  GangAttempts& gangs_;
  // The next is last.
  std::vector<Likeness> due_;
  // Of the engine, when the last round began.
  uint64_t version_ = 0;
  Uptime rest_until_ = kLongAgo;
  Uptime next_timed_round_ = kLongAgo;
  bool restate_ = false;
  bool restate_next_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_WAKER_H_
