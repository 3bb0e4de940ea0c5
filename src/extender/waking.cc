#include "extender/waking.h"

#include <algorithm>

#include "extender/steering.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

// Together these bound the share of time that waiting pods can take.
constexpr size_t kSearchesPerTick = 100;
constexpr absl::Duration kSearchInterval = absl::Milliseconds(200);

bool RuleRelaxedSince(const Pod& pod, absl::Time since, absl::Time now) {
  if (!pod.spec->own_rules) return false;
  bool relaxed = false;
  pod.spec->own_rules->ForEachClause([&](const Clause& clause) {
    const absl::Time deadline =
        absl::FromUnixSeconds(pod.created) + clause.relax_after;
    relaxed |= since < deadline && deadline <= now;
  });
  return relaxed;
}

bool IsDue(const Context& context, const Record& record) {
  const Record::Stay& stay = record.stay;
  if (context.now <
      std::max(stay.searched_at + kSearchInterval, stay.busy_until))
    return false;
  return stay.searched_version != context.ledger.version() ||
         record.doubt.until <= context.now ||
         RuleRelaxedSince(*record.pod, stay.searched_at, context.now);
}

}  // namespace

std::vector<PodRef> DueForSearch(Context& context) {
  std::vector<const Record*> due;
  for (const Phase phase : {Phase::kRejected, Phase::kPreempting}) {
    for (const Record* record : context.ledger.In(phase)) {
      if (IsDue(context, *record)) due.push_back(record);
    }
  }
  std::ranges::sort(
      due, {}, [](const Record* record) { return record->stay.searched_at; });
  due.resize(std::min(due.size(), kSearchesPerTick));
  std::vector<PodRef> pods;
  pods.reserve(due.size());
  for (const Record* record : due) pods.push_back(RefOf(*record->pod));
  return pods;
}

void WakeIfThereIsRoom(Context& context, const PodRef& pod) {
  Record* record = context.ledger.Find(pod);
  if (!record || (record->phase != Phase::kRejected &&
                  record->phase != Phase::kPreempting))
    return;
  ExpireDoubt(context, *record);
  record->stay.searched_at = context.now;
  record->stay.searched_version = context.ledger.version();
  const NodeSet candidates = context.index.nodes().all() - record->doubt.nodes;
  if (context.TrialOf(*record->pod)
          .Check(AllRules(), candidates)
          .passed()
          .empty())
    return;

  // A preemptor keeps its node and its victims until the scheduler comes back.
  if (record->phase == Phase::kRejected) context.Move(*record, Phase::kAsked);
  record->stay.busy_until = context.now + kRetryInterval;
  Wake(context, *record);
}

void Wake(Context& context, const Record& record) {
  ++context.counters.wakes;
  const PodRef pod = RefOf(*record.pod);
  context.cluster->PatchStatus(
      pod,
      {.condition_type = std::string(kRetryCondition),
       .reason = "RoomFound",
       .message =
           absl::StrCat("a node fits as of ",
                        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", context.now,
                                         absl::UTCTimeZone()))},
      context.Later([&context, pod,
                     since = record.stay.since](const absl::Status& outcome) {
        if (outcome.ok() || absl::IsNotFound(outcome)) return;
        ++context.counters.writes_failed;
        LOG(WARNING) << "could not wake " << pod.ns << "/" << pod.name << ": "
                     << outcome;
        Record* asleep = context.ledger.Find(pod);
        if (!asleep || asleep->stay.since != since ||
            asleep->phase >= Phase::kPreempting)
          return;
        context.Move(*asleep, Phase::kRejected);
        asleep->stay.searched_version = 0;
        asleep->stay.busy_until = context.now + kRetryInterval;
      }));
}

}  // namespace lodestone
