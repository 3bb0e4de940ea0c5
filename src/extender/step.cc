
#include "extender/step.h"

#include <glog/logging.h>

#include <algorithm>

#include "engine/ledger.h"
#include "model/own_rules.h"

namespace lodestone {
namespace {

// Until the next of the pod's rules turns into a preference.
absl::Duration TimeToRelax(const Pod& pod, absl::Time now) {
  absl::Duration soonest = absl::InfiniteDuration();
  if (!pod.spec->own_rules || pod.created == 0) return soonest;
  pod.spec->own_rules->ForEachClause([&](const Clause& clause) {
    const absl::Duration age = pod.AgeAt(now);
    if (clause.RequiredAt(age))
      soonest = std::min(soonest, clause.relax_after - age);
  });
  return soonest;
}

}  // namespace

Record& Step::Open(const PodPtr& pod) {
  const std::pair key(pod->ns, pod->name);
  if (const auto old = state_.records_.find(key);
      old != state_.records_.end() &&
      !SameUid(old->second.pod->uid, pod->uid)) {
    Close(old->second);
  }
  Record& record = state_.records_[key];
  record.pod = pod;
  if (!engine_.FindPod(RefOf(*pod))) {
    state_.expiries_.Set(&record,
                         now() + engine_.options().reservation_timeout);
  }
  return record;
}

Record* Step::Find(const PodRef& pod) const {
  const auto entry = state_.records_.find(std::pair(Symbol(pod.ns), pod.name));
  return entry != state_.records_.end() &&
                 SameUid(entry->second.pod->uid, pod.uid)
             ? &entry->second
             : nullptr;
}

void Step::Close(Record& record) {
  Release(record);
  state_.expiries_.Set(&record, kNever);
  state_.records_.erase(std::pair(record.pod->ns, record.pod->name));
}

void Step::CloseExpired() {
  while (Record* record = state_.expiries_.PopDue(now())) {
    const PodRef pod = RefOf(*record->pod);
    if (engine_.FindReservation(pod)) {
      state_.expiries_.Set(record,
                           now() + engine_.options().reservation_timeout);
    } else if (!engine_.FindPod(pod)) {
      Close(*record);
    }
  }
}

void Step::Release(Record& record, Phase phase) {
  engine_.Release(*record.pod);
  Move(record, phase);
}

void Step::Hold(Record& record, Phase phase, NodeId node) {
  engine_.Hold(*record.pod, node);
  Move(record, phase, nodes()[node].name);
}

void Step::Move(Record& record, Phase phase, const Symbol& node) {
  CHECK_EQ(phase >= Phase::kSteered, !node.empty());
  if (record.phase == Phase::kRejected) --state_.rejected_;
  if (phase == Phase::kRejected) ++state_.rejected_;
  state_.holding_.erase(&record);
  if (phase >= Phase::kSteered) state_.holding_.insert(&record);
  record.phase = phase;
  record.current = {.serial = ++state_.serial_, .since = now(), .node = node};
  if (phase == Phase::kRejected || phase == Phase::kPreempting) {
    Wait(record, kSearchInterval);
  } else {
    state_.waitlist_.Remove(&record);
  }
}

void Step::ForgetMissingNodes() {
  for (auto& [name, record] : state_.records_)
    record.backoff.nodes &= nodes().all();
}

void Step::Wait(Record& record, absl::Duration rest) {
  const Uptime relaxes = now() + TimeToRelax(*record.pod, engine_.now().wall);
  state_.waitlist_.Add(&record, engine_.version(),
                       {.not_before = now() + rest,
                        .at_latest = std::min(record.backoff.until, relaxes)});
}

void Step::RetryAfter(Record& record, absl::Duration rest) {
  state_.waitlist_.Add(&record, engine_.version(),
                       {now() + rest, now() + rest});
}

void Step::Patch(
    const Record& record, const StatusPatch& patch,
    std::function<void(Step&, Record&, const absl::Status&)> then) {
  const PodRef pod = RefOf(*record.pod);
  engine_.PatchStatus(pod, patch,
                      [&state = state_, pod, serial = record.current.serial,
                       then = std::move(then)](Transaction& later,
                                               const absl::Status& outcome) {
                        Step step(later, state);
                        Record* again = step.Find(pod);
                        if (again && again->current.serial == serial)
                          then(step, *again, outcome);
                      });
}

}  // namespace lodestone
