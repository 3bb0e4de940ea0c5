#include "scheduler/attempts.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "glog/logging.h"
#include "scheduler/claim_binding.h"

namespace lodestone {
namespace {

using State = QueuedPod::State;

// These are kube-scheduler's.
constexpr absl::Duration kFirstBackoff = absl::Seconds(1);
constexpr absl::Duration kLongestBackoff = absl::Seconds(10);
constexpr absl::Duration kClaimTimeout = absl::Minutes(10);
constexpr absl::Duration kEventRepeatInterval = absl::Minutes(30);
constexpr int kMostAttemptsCounted = 15;

// A conflict ends as soon as the watch has brought the newer object.
constexpr absl::Duration kFirstConflictBackoff = absl::Milliseconds(20);
// By then the engine has read a pod that the watch has not shown bound.
constexpr absl::Duration kBindingPatience = absl::Minutes(1);

}  // namespace

Transaction::Then Attempts::Track(const QueuedPod& entry,
                                  const Transaction& transaction, Then then) {
  window_.Begin();
  return [this, pod = RefOf(*entry.pod), serial = entry.serial,
          began = transaction.now().uptime, then = std::move(then)](
             Transaction& later, const absl::Status& outcome) {
    window_.End(began, later.now().uptime, outcome);
    QueuedPod* current = queue_.Find(pod);
    then(current && current->serial == serial ? current : nullptr, later,
         outcome);
    on_reply_();
  };
}

void Attempts::Count(const Pod& pod, const char* result, absl::Duration taken) {
  stats_.attempts[{pod.spec->scheduler_name.str(), result}].Add(
      absl::ToDoubleSeconds(taken));
}

void Attempts::Begin(QueuedPod& entry, Transaction& transaction) {
  const PodPtr pod = entry.pod;
  if (const absl::Status unbound = transaction.CheckUnbound(RefOf(*pod));
      !unbound.ok())
    return BackOff(entry, unbound, transaction);
  ++entry.attempts;
  entry.attempt_began = transaction.now().uptime;
  if (const PodQueue::Group* alike =
          queue_.FindGroup(PodQueue::LikenessOf(entry));
      alike && alike->version == transaction.version()) {
    return Park(entry, alike->failure, transaction);
  }

  Decision decision = transaction.Decide(*pod);
  const Plan plan = PlanFor(entry, decision, transaction);
  stats_.decisions.Add(absl::ToDoubleSeconds(
      transaction.options().clock().uptime - entry.attempt_began));
  if (plan.node) return Reserve(entry, decision, *plan.node, transaction);

  Failure failure =
      DescribeFailure(decision, plan.eviction         ? Preemption::kUnderWay
                                : plan.awaits_victims ? Preemption::kAwaited
                                                      : Preemption::kNotFound);
  if (pod->spec->may_preempt && !plan.awaits_victims)
    ++stats_.preemption_attempts;
  if (plan.eviction) {
    Preempt(entry, *plan.eviction, transaction);
  } else if (!plan.awaits_victims) {
    entry.nominated = Symbol();
    transaction.Release(*pod);
  }
  Park(entry, failure, transaction);
}

void Attempts::Reserve(QueuedPod& entry, const Decision& decision, NodeId node,
                       Transaction& transaction) {
  const Symbol name = transaction.index().nodes()[node].name;
  entry.nominated = Symbol();
  entry.victims.clear();
  std::vector<ClaimWrite> writes;
  std::vector<ObjectPtr> taken;
  if (entry.pod->claims && transaction.live())
    writes = ClaimWritesFor(decision, node);
  if (!transaction.live()) taken = decision.Takes(node);
  transaction.Reserve(*entry.pod, node);
  for (ObjectPtr& object : taken) transaction.Upsert(std::move(object));
  if (!entry.pod->claims) return Bind(entry, name, transaction);

  queue_.Move(entry, State::kAwaitingClaims,
              transaction.now().uptime + kClaimTimeout);
  entry.writes = static_cast<int>(writes.size());
  for (const ClaimWrite& write : writes) {
    transaction.PatchObject(
        write.assumed, write.patch,
        Track(entry, transaction,
              [this](QueuedPod* waiting, Transaction& later,
                     const absl::Status& outcome) {
                if (!waiting) return;
                --waiting->writes;
                outcome.ok()
                    ? ReviewClaims(*waiting, later)
                    : Fail(*waiting, At("cannot bind a claim", outcome), later);
              }));
  }
  ReviewClaims(entry, transaction);
}

void Attempts::ReviewClaims(QueuedPod& entry, Transaction& transaction) {
  if (entry.writes > 0) return;
  const PodPtr pod = entry.pod;
  const Reservation* reservation = transaction.FindReservation(RefOf(*pod));
  if (!reservation)
    return Fail(entry,
                absl::DeadlineExceededError(
                    "the reservation ended before the claims were bound"),
                transaction);
  const Symbol node = reservation->node();
  Decision decision = transaction.Decide(*pod);
  const absl::StatusOr<bool> bound = AreClaimsBound(decision, node);
  if (!bound.ok()) return Fail(entry, bound.status(), transaction);
  // Otherwise the loop comes back to it.
  if (*bound && window_.has_room() && transaction.Ready().ok())
    Bind(entry, node, transaction);
}

void Attempts::Bind(QueuedPod& entry, const Symbol& node,
                    Transaction& transaction) {
  queue_.Move(entry, State::kBinding,
              transaction.now().uptime + kBindingPatience);
  const auto on_reply = [this, was = entry, node](QueuedPod* current,
                                                  Transaction& later,
                                                  const absl::Status& outcome) {
    if (!outcome.ok()) {
      if (current) Fail(*current, outcome, later);
      return;
    }
    const Pod& pod = *was.pod;
    const Uptime now = later.now().uptime;
    Count(pod, "scheduled", now - was.attempt_began);
    stats_.waits[std::min(was.attempts, kMostAttemptsCounted)].Add(
        absl::ToDoubleSeconds(now - was.arrived));
    if (later.live())
      events_.Add({.pod = RefOf(pod),
                   .scheduler = pod.spec->scheduler_name.str(),
                   .reason = "Scheduled",
                   .action = "Binding",
                   .message = absl::StrCat("Successfully assigned ",
                                           pod.FullName(), " to ", node.view()),
                   .time = later.now().wall});
  };
  // Binding in memory ends the entry.
  const PodPtr pod = entry.pod;
  transaction.BindThen(*pod, node.str(), Track(entry, transaction, on_reply));
}

void Attempts::CountDecision(const Pod& pod, bool fits,
                             const Transaction& transaction) {
  const absl::Duration taken =
      transaction.options().clock().uptime - transaction.now().uptime;
  stats_.decisions.Add(absl::ToDoubleSeconds(taken));
  if (!fits) Count(pod, "unschedulable", taken);
}

void Attempts::Preempt(QueuedPod& entry, Eviction eviction,
                       Transaction& transaction) {
  entry.nominated = transaction.index().nodes()[eviction.node].name;
  entry.victims.clear();
  transaction.Hold(*entry.pod, eviction.node);
  Evict(entry, *entry.pod, std::move(eviction), transaction);
}

void Attempts::Evict(QueuedPod& entry, const Pod& holder, Eviction eviction,
                     Transaction& transaction) {
  const Index& index = transaction.index();
  const Symbol node = index.nodes()[eviction.node].name;
  // Lesser pods that only mean to go there lose their place, and are not
  // deleted.
  std::vector<PodRef> displaced;
  std::erase_if(eviction.victims, [&](const Pod* victim) {
    const QueuedPod* own = queue_.Find(RefOf(*victim));
    const bool unbound = own && own->state != State::kBinding &&
                         transaction.CheckUnbound(RefOf(*victim)).ok();
    if (unbound) displaced.push_back(RefOf(*victim));
    return unbound;
  });
  for (const auto& [likeness, group] : queue_.groups()) {
    const QueuedPod& other = group.first();
    if (other.nominated == node &&
        other.pod->spec->priority < entry.pod->spec->priority)
      displaced.push_back(RefOf(*other.pod));
  }

  entry.evicted_at = transaction.now().uptime;
  for (const Pod* victim : eviction.victims)
    entry.victims.push_back(RefOf(*victim));
  if (!eviction.victims.empty()) {
    stats_.victims.Add(static_cast<double>(eviction.victims.size()));
    transaction.Evict(holder, eviction);
  }
  for (const PodRef& pod : displaced) {
    QueuedPod& other = *queue_.Find(pod);
    queue_.Move(other, State::kActive);
    other.nominated = Symbol();
    transaction.Release(*other.pod);
  }
}

void Attempts::Park(QueuedPod& entry, const Failure& failure,
                    Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  Count(*entry.pod,
        failure.reason == "SchedulerError" ? "error" : "unschedulable",
        transaction.options().clock().uptime - entry.attempt_began);
  PodQueue::Group& group = queue_.Park(entry);
  if (group.pods.size() == 1) group.since = now;
  // Those that were told otherwise are told again when the group is next woken
  // whole.
  if (group.pods.size() == 1 || group.failure == failure)
    group.version = transaction.version();
  if (group.pods.size() == 1) group.failure = failure;
  Tell(entry, failure, transaction);
}

void Attempts::Fail(QueuedPod& entry, const absl::Status& error,
                    Transaction& transaction) {
  Count(*entry.pod, "error", transaction.now().uptime - entry.attempt_began);
  transaction.GiveUpBinding(*entry.pod);
  BackOff(entry, error, transaction);
  if (absl::IsAborted(error) || absl::IsNotFound(error)) return;
  LOG(WARNING) << "could not schedule " << entry.pod->FullName() << ": "
               << error.message();
  Tell(entry,
       {.reason = "SchedulerError", .message = std::string(error.message())},
       transaction);
}

void Attempts::BackOff(QueuedPod& entry, const absl::Status& error,
                       const Transaction& transaction) {
  const absl::Duration first =
      absl::IsAborted(error) ? kFirstConflictBackoff : kFirstBackoff;
  // Pods that conflict with each other must not all come back at once.
  const double stretch =
      1 + static_cast<double>(MixHashes(entry.serial, 0) % 64) / 256;
  const absl::Duration delay = std::min(
      first * (1 << std::min(entry.errors++, 10)) * stretch, kLongestBackoff);
  queue_.Move(entry, State::kBackoff, transaction.now().uptime + delay);
  queue_.SendToBack(entry);
}

void Attempts::Expire(QueuedPod& entry, Transaction& transaction) {
  if (entry.state == State::kUnschedulable)
    return Tell(entry, queue_.FindGroup(PodQueue::LikenessOf(entry))->failure,
                transaction);
  if (entry.state != State::kAwaitingClaims)
    return queue_.Move(entry, State::kActive);
  Fail(entry,
       absl::DeadlineExceededError(
           absl::StrCat("the claims were not bound within ",
                        absl::FormatDuration(kClaimTimeout))),
       transaction);
}

void Attempts::Tell(QueuedPod& entry, const Failure& failure,
                    Transaction& transaction) {
  if (!transaction.live() || failure.reason.empty()) return;
  const Pod& pod = *entry.pod;
  const Instant& now = transaction.now();
  const size_t hash = absl::HashOf(failure.message);
  if (std::exchange(entry.event_hash, hash) != hash ||
      now.uptime - entry.event_at >= kEventRepeatInterval) {
    entry.event_at = now.uptime;
    events_.Add({.pod = RefOf(pod),
                 .scheduler = pod.spec->scheduler_name.str(),
                 .reason = "FailedScheduling",
                 .action = "Scheduling",
                 .message = failure.message,
                 .time = now.wall,
                 .warning = true});
  }
  const PendingStatus& told = *pod.pending;
  if (told.failure_reason == failure.reason &&
      told.failure_message == failure.message &&
      told.nominated_node == entry.nominated)
    return;
  const StatusPatch patch{.condition_type = "PodScheduled",
                          .reason = failure.reason,
                          .message = failure.message,
                          .nominated_node = entry.nominated.str(),
                          .resource_version = told.resource_version,
                          .holds = false,
                          .is_transition = told.failure_reason.empty(),
                          .observed_generation = told.generation,
                          .clears_nomination = entry.nominated.empty() &&
                                               !told.nominated_node.empty()};
  transaction.PatchStatus(RefOf(pod), patch,
                          Track(entry, transaction,
                                [this](QueuedPod* current, Transaction& later,
                                       const absl::Status& outcome) {
                                  if (current && !outcome.ok() &&
                                      current->state == State::kUnschedulable)
                                    BackOff(*current, outcome, later);
                                }));
}

}  // namespace lodestone
