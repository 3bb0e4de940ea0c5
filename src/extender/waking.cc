
#include "extender/waking.h"

#include <algorithm>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/ledger.h"
#include "engine/transaction.h"
#include "extender/steering.h"
#include "model/pod.h"
#include "rules/framework/rule.h"

namespace lodestone {

bool WakeNextIfThereIsRoom(Step& step) {
  Record* record = step.NextToSearchFor();
  if (!record) return false;
  EndBackoffIfDue(step, *record);
  if (step.engine()
          .Decide(*record->pod)
          .Check(AllRules(), step.NodesFor(*record))
          .passed()
          .empty()) {
    // A pod that is slow to judge takes no more than a fifth of the time.
    step.Wait(*record, std::max(kSearchInterval, 5 * step.engine().Elapsed()));
    return true;
  }
  if (record->phase == Phase::kRejected) {
    step.Release(*record);
  } else {
    // A preemptor keeps its node and its victims until the scheduler is back.
    step.Wait(*record, kRetryInterval);
  }
  Wake(step, *record);
  return true;
}

void Wake(Step& step, const Record& record) {
  ++step.counters().wakes;
  const std::string time = absl::FormatTime(
      "%Y-%m-%dT%H:%M:%E3SZ", step.engine().now().wall, absl::UTCTimeZone());
  step.Patch(record,
             {.condition_type = std::string(kRetryCondition),
              .reason = "RoomFound",
              .message = "a node fits as of " + time},
             [](Step& later, Record& asleep, const absl::Status& outcome) {
               if (outcome.ok() || absl::IsNotFound(outcome)) return;
               if (!later.engine().CheckUnbound(RefOf(*asleep.pod)).ok())
                 return;
               if (asleep.phase != Phase::kPreempting)
                 later.Release(asleep, Phase::kRejected);
               later.RetryAfter(asleep, kRetryInterval);
             });
}

}  // namespace lodestone
