#ifndef LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_
#define LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/attempts.h"
#include "scheduler/gathering.h"

namespace lodestone {

// Takes the members of a gang from active to reserved, all in one transaction,
// or has them wait together. Attempts then binds each. The engine's lock guards
// it.
class GangAttempts {
 public:
  // All must outlive this. `replan` asks for the waiting gangs to be looked at
  // again.
  GangAttempts(PodQueue& queue, Planner& planner, Attempts& attempts,
               std::function<void()> replan)
      : queue_(queue),
        planner_(planner),
        attempts_(attempts),
        replan_(std::move(replan)) {}

  // For an active pod. False if it is to be tried alone instead.
  bool Begin(QueuedPod& entry, Transaction& transaction);

  // After a change, for the members that wait in `group`.
  void Review(PodQueue::Group& group, Transaction& transaction);

  bool IsDue(const Pod& member, Uptime now) const {
    return gathering_.IsDue(member.gang(), now);
  }
  // A member has become active. If it completes its gang, that gets its turn
  // at its first member's place in the queue, ahead of younger gangs.
  void NoteArrived(const Pod& pod, const Index& index);
  // A bound pod has gone. If its gang needs a replacement, its place is kept
  // for a while.
  void NoteLost(const Pod& pod, Transaction& transaction);

 private:
  using Entries = std::vector<QueuedPod*>;

  // The members that have no reservation and no gate, in the order of the
  // queue.
  Entries Waiting(const Pod& member, const Transaction& transaction);
  void Attempt(const Pod& member, Transaction& transaction);
  // For a member that has its reservation.
  void Proceed(QueuedPod& entry, Transaction& transaction);

  void Reserve(const Plan& plan, const Entries& entries,
               Transaction& transaction);

  // Holds the plan's nodes for its members, and none for the others.
  void Hold(const Plan& plan, const Entries& entries, Transaction& transaction);
  void Wait(const Entries& entries, Failure failure, absl::Duration quiet,
            Transaction& transaction);

  PodQueue& queue_;
  Planner& planner_;
  Attempts& attempts_;
  const std::function<void()> replan_;
  Gathering gathering_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_
