#ifndef LODESTONE_SCHEDULER_GATHERING_H_
#define LODESTONE_SCHEDULER_GATHERING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "engine/plan.h"
#include "engine/transaction.h"

namespace lodestone {

// Says which gang may hold room while it waits, and for how long. The engine's
// lock guards it.
//
// At most one does, so that two can never each hold what the other lacks. Its
// hold lapses if none of the pods that it waits for goes within its patience.
// It then holds nothing for as long, and no longer counts on those pods. Once
// one of them does go, it starts afresh with twice the patience, so that it
// outlasts long jobs in the end.
class Gathering {
 public:
  static constexpr absl::Duration kFirstPatience = absl::Minutes(1);

  // Ties go by the order of the queue.
  using Rank = std::pair<GangRank, uint64_t>;

  // The options for planning the gang of `member`.
  PlanOptions Permit(const Pod& member, const Rank& rank,
                     const Transaction& transaction);
  // Takes note of the plan that came of them, and says whether its room is to
  // be held.
  bool Follow(const PodPtr& member, const Rank& rank, const Plan& plan,
              Uptime now);
  // Whether the gang is to be planned again though nothing has changed.
  bool IsDue(const GangId& gang, Uptime now) const;

 private:
  struct Wait {
    absl::Duration patience = kFirstPatience;
    // The fewest pods that it has had to wait for during this hold.
    size_t fewest = SIZE_MAX;
    Uptime lapses_at = kNever;
    Uptime rests_until = kNever;
    // The pods that have outlasted a hold.
    std::vector<PodRef> staying;
  };

  absl::flat_hash_map<GangId, Wait> waits_;
  // A member of the gang that gathers, or null.
  PodPtr gatherer_;
  Rank rank_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_GATHERING_H_
