#include "extender/upkeep.h"

#include <vector>

#include "extender/binding.h"
#include "extender/preempting.h"
#include "extender/steering.h"
#include "extender/waking.h"

namespace lodestone {
namespace {

// Well above the scheduler's longest backoff, with time for a queue ahead.
constexpr absl::Duration kHoldTimeout = absl::Minutes(1);
// A pod that comes and goes between two lists is never seen by the watch.
constexpr absl::Duration kWatchPatience = absl::Seconds(30);

void KeepUp(Context& context, Record& record) {
  const absl::Duration age = context.now - record.stay.since;
  switch (record.phase) {
    case Phase::kAsked:
    case Phase::kRejected:
      if (age >= context.options.reservation_timeout) {
        const Pod* seen =
            context.index.FindPod(record.pod->ns, record.pod->name);
        if (seen && seen->pending && SameUid(seen->uid, record.pod->uid)) {
          record.stay.since = context.now;  // The watch will end the record.
        } else {
          context.ledger.Close(record, context.now);
        }
      }
      break;
    case Phase::kSteered:
      if (age >= kHoldTimeout) {
        context.Move(record, Phase::kAsked);
      } else {
        NominateIfDue(context, record);
      }
      break;
    case Phase::kPreempting:
      ReviewPreemption(context, record);
      if (record.phase == Phase::kPreempting) {
        NominateIfDue(context, record);
      } else if (context.cluster) {
        // The scheduler may have seen the last victim go before the watch did.
        Wake(context, record);
      }
      break;
    case Phase::kReserved:
      if (age >= context.options.reservation_timeout) {
        ++context.counters.reservations_expired;
        context.Move(record, Phase::kAsked);
      }
      break;
    case Phase::kBinding:
      break;
    case Phase::kUnsettled:
      if (context.now >= record.stay.busy_until) Settle(context, record);
      break;
    case Phase::kBound:
      if (age >= kWatchPatience) Settle(context, record);
      break;
  }
}

}  // namespace

void KeepUp(Context& context) {
  for (Record* record : context.ledger.All()) KeepUp(context, *record);
}

}  // namespace lodestone
