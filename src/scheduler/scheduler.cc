#include "scheduler/scheduler.h"

#include <string>
#include <thread>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace lodestone {
namespace {

using State = QueuedPod::State;

// Deadlines are met to within this.
constexpr absl::Duration kLongestSleep = absl::Milliseconds(20);
// Events in flight when no pod is waiting for a decision.
constexpr int kEventsWhenIdle = 8;
// The same with every_event, where decisions wait while more than that are
// queued.
constexpr int kEventsAbreast = 64;

}  // namespace

Scheduler::Scheduler(Engine& engine, const SchedulerOptions& options)
    : engine_(engine), options_(options) {
  engine_.AddObserver(*this);
}

void Scheduler::Lead(bool fence) {
  engine_.Transact([&](Transaction& transaction) {
    leading_ = true;
    // A list is in no useful order. A gang that the last leader left partly
    // bound goes first.
    queue_.Reorder([&](const Pod& pod) {
      return std::pair(pod.spec->gang.name.empty() ||
                           transaction.index().gangs().Of(pod).placed.empty(),
                       pod.created);
    });
    queue_.ForEach([&](QueuedPod& entry) {
      entry.nominated = entry.pod->pending->nominated_node;
      if (fence && entry.state != State::kGated) fence_.Add(*entry.pod);
    });
  });
  Signal();
}

void Scheduler::OnChange(Transaction& transaction,
                         const Index::Change& change) {
  const Kind kind = change.latest().kind;
  phases_.OnChange(change);
  if (kind == Kind::kResourceClaim)
    attempts_.placeholders().OnChange(change, transaction.now().uptime);
  if (kind == Kind::kPod) {
    OnPod(static_cast<const Pod*>(change.before.get()),
          std::static_pointer_cast<const Pod>(change.after), transaction);
  } else if (kind == Kind::kNode || InfoOf(kind).need == Need::kRules ||
             kind == Kind::kPersistentVolume ||
             kind == Kind::kPersistentVolumeClaim ||
             kind == Kind::kStorageClass) {
    waker_.NoteOtherChange();
    claims_changed_ = true;
  }
  const bool may_have_work =
      (queue_.HasNext() && attempts_.window().has_room()) ||
      !queue_.groups().empty() || !queue_.awaiting_claims().empty();
  if (leading_ && may_have_work) Signal();
}

void Scheduler::OnPod(const Pod* before, const PodPtr& after,
                      Transaction& transaction) {
  attempts_.rivals().OnPod(before, after, transaction);
  const bool wanted = after && after->pending && !after->terminating &&
                      transaction.options().Schedules(*after->spec);
  QueuedPod* entry =
      before && before->pending ? queue_.Find(RefOf(*before)) : nullptr;
  if (entry && (!wanted || after->uid != before->uid)) {
    // The ledger sees to a pod that is bound or gone, but not to one that
    // lingers.
    if (after && after->pending &&
        transaction.CheckUnbound(RefOf(*before)).ok())
      transaction.Release(*before);
    if (entry->waits_with_gang && entry->state == State::kUnschedulable)
      waker_.NoteOtherChange();
    queue_.Erase(*std::exchange(entry, nullptr));
  }
  if (leading_ && before && !before->pending &&
      (!after || after->uid != before->uid) &&
      transaction.options().KeepsGangOf(*before->spec))
    gangs_.NoteLost(*before, transaction);
  if (leading_ && before && !before->pending && !after)
    waker_.NoteGone(*before, transaction.index());
  if (!wanted) return;
  if (!entry) entry = &queue_.Add(after);
  claims_changed_ |= entry->state == State::kAwaitingClaims;
  const bool differs =
      !LooksAlike(*entry->pod, *after) || entry->pod->claims != after->claims;
  if (entry->state == State::kGated) {
    entry->pod = after;
    entry->arrived = transaction.now().uptime;
    if (!after->spec->details.gates.empty()) return;
    queue_.Move(*entry, State::kActive);
    if (transaction.options().KeepsGangOf(*after->spec))
      gangs_.NoteArrived(*after, transaction.index());
  } else if (differs && entry->state == State::kUnschedulable) {
    queue_.Move(*entry, State::kActive);
  } else if (entry->pod->spec->priority != after->spec->priority) {
    // Only a snapshot file can change this.
    queue_.Move(*entry, State::kBackoff, transaction.now().uptime);
  }
  entry->pod = after;
}

bool Scheduler::Step() {
  if (options_.may_decide && !options_.may_decide()) return false;
  return engine_.Transact(
      [&](Transaction& transaction) { return leading_ && Work(transaction); });
}

bool Scheduler::Work(Transaction& transaction) {
  if (!fence_.Advance(transaction, [this] { Signal(); })) return false;
  attempts_.PatchStatuses(transaction);
  WriteEvents(transaction);
  if (transaction.Ready().ok()) phases_.Step(transaction, [this] { Signal(); });
  if (transaction.Ready().ok() &&
      attempts_.rivals().AreQuiet(transaction.now().uptime))
    attempts_.placeholders().Step(transaction);
  const bool events_lag =
      options_.every_event && events_.size() > kEventsAbreast;
  if (!attempts_.window().has_room() || events_lag || !transaction.Ready().ok())
    return false;
  if (QueuedPod* due = queue_.PopDue(transaction.now().uptime)) {
    attempts_.Expire(*due, transaction);
    return true;
  }

  if (to_review_.empty() && std::exchange(claims_changed_, false)) {
    for (const QueuedPod* entry : queue_.awaiting_claims())
      to_review_.push_back(RefOf(*entry->pod));
  }
  if (!to_review_.empty()) {
    QueuedPod* entry = queue_.Find(to_review_.back());
    to_review_.pop_back();
    if (entry && entry->state == State::kAwaitingClaims)
      attempts_.ReviewClaims(*entry, transaction);
    // Claims may change without end, so the queue gets its turn after each
    // round.
    if (!to_review_.empty()) return true;
  }

  if (!attempts_.window().has_room()) return false;
  if (waker_.Step(transaction)) return true;
  QueuedPod* next = queue_.Next();
  if (!next) return claims_changed_ && !queue_.awaiting_claims().empty();
  if (gangs_.Begin(*next, transaction)) return true;
  const Likeness likeness = PodQueue::LikenessOf(*next);
  const PodRef pod = RefOf(*next->pod);
  attempts_.Begin(*next, transaction);
  const QueuedPod* tried = queue_.Find(pod);
  if (!tried || tried->state != State::kUnschedulable ||
      PodQueue::LikenessOf(*tried) != likeness)
    waker_.AskAgain(likeness);
  return true;
}

void Scheduler::WriteEvents(Transaction& transaction) {
  const bool idle =
      !queue_.HasNext() && attempts_.window().in_flight() <= kEventsWhenIdle;
  // Failures are what people look for, so they trickle out even then.
  events_.Write(transaction,
                options_.every_event ? kEventsAbreast
                : idle               ? kEventsWhenIdle
                                     : 1,
                options_.every_event || idle);
}

void Scheduler::Signal() {
  const MutexLock lock(signal_mutex_);
  if (!std::exchange(has_signal_, true)) signalled_.notify_one();
}

bool Scheduler::StepSlowly(const std::stop_token& stop) {
  if (!planner_.PlanSlowly(stop)) return false;
  Signal();
  return true;
}

void Scheduler::Run(const std::stop_token& stop) {
  const std::jthread slow([&] {
    while (!stop.stop_requested()) {
      if (!StepSlowly(stop)) absl::SleepFor(kLongestSleep);
    }
  });
  while (!stop.stop_requested()) {
    const Uptime began = UptimeNow();
    const bool worked = Step();
    // The lock is not fair, and the watch has waited for it all that time.
    if (const absl::Duration taken = UptimeNow() - began;
        taken > kLongestSleep / 4)
      absl::SleepFor(taken / 10);
    if (worked) continue;
    const MutexLock lock(signal_mutex_);
    if (!has_signal_)
      signalled_.wait_for(signal_mutex_,
                          absl::ToChronoNanoseconds(kLongestSleep));
    has_signal_ = false;
  }
}

SchedulerStats Scheduler::GetStats() {
  return engine_.Transact([&](Transaction& /*transaction*/) {
    SchedulerStats stats = stats_;
    stats.events_written = events_.written();
    stats.events_dropped = events_.dropped();
    stats.events_queued = std::ssize(events_);
    stats.pending = {{"active", queue_.Count(State::kActive) +
                                    queue_.Count(State::kReserved)},
                     {"backoff", queue_.Count(State::kBackoff)},
                     {"unschedulable", queue_.Count(State::kUnschedulable)},
                     {"gated", queue_.Count(State::kGated)}};
    for (const auto& [likeness, group] : queue_.groups()) {
      for (const absl::string_view rule : group.failure.rules)
        stats.unschedulable[{std::string(rule),
                             group.first().pod->spec->scheduler_name.str()}] +=
            std::ssize(group.pods);
    }
    stats.awaiting_claims = queue_.Count(State::kAwaitingClaims);
    stats.writes_in_flight = attempts_.window().in_flight();
    stats.write_limit = attempts_.window().limit();
    stats.leading = leading_;
    return stats;
  });
}

}  // namespace lodestone
