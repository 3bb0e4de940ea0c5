#ifndef LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_
#define LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_

#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "engine/gangs/planner.h"
#include "scheduler/attempts.h"

namespace lodestone {

// Takes the members of a gang from active to reserved, all in one transaction,
// or has them wait together. Attempts then binds each. The engine's lock guards
// it.
//
// At most one gang gathers room, so that two can never each hold what the other
// lacks.
class GangAttempts {
 public:
  // Both must outlive this. `replan` asks for the waiting gangs to be looked at
  // again.
  GangAttempts(PodQueue& queue, Attempts& attempts,
               std::function<void()> replan)
      : queue_(queue), attempts_(attempts), replan_(std::move(replan)) {}

  // For an active pod. False if it is to be tried alone instead.
  bool Begin(QueuedPod& entry, Transaction& transaction);

  // After a change, for the members that wait in `group`.
  void Review(PodQueue::Group& group, Transaction& transaction);

  // A bound pod has gone. If its gang needs a replacement, its place is kept
  // for a while.
  void NoteLost(const Pod& pod, Transaction& transaction);

 private:
  using Entries = std::vector<QueuedPod*>;
  // The lowest gathers: by priority, then a gang that has started, and then by
  // age.
  using Rank = std::tuple<int64_t, bool, int64_t, uint64_t>;

  // The members that have no reservation and no gate, in the order of the
  // queue.
  Entries Waiting(const Pod& member, const Transaction& transaction);
  void Plan(const Pod& member, Transaction& transaction);
  // For a member that has its reservation.
  void Proceed(QueuedPod& entry, Transaction& transaction);

  void Reserve(const GangPlan& plan, const Entries& entries,
               Transaction& transaction);
  void Preempt(const GangPlan& plan, const Entries& entries,
               Transaction& transaction);
  // Holds the plan's nodes for its members, and none for the others.
  void Hold(const GangPlan& plan, const Entries& entries,
            Transaction& transaction);
  void Wait(const Entries& entries, const Failure& failure,
            absl::Duration quiet, Transaction& transaction);

  PodQueue& queue_;
  Attempts& attempts_;
  const std::function<void()> replan_;
  // A member of the gang that gathers, or null.
  PodPtr gatherer_;
  Rank gatherer_rank_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_GANG_ATTEMPTS_H_
