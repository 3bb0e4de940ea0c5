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
#include "engine/stand_in.h"
#include "glog/logging.h"
#include "rules/framework/device_claims.h"
#include "scheduler/claim_binding.h"
#include "scheduler/device_writes.h"

namespace lodestone {
namespace {

using State = QueuedPod::State;

// These are kube-scheduler's.
constexpr absl::Duration kFirstBackoff = absl::Seconds(1);
constexpr absl::Duration kLongestBackoff = absl::Seconds(10);

constexpr int kMostAttemptsCounted = 15;
// By then a member has tried a second node.
constexpr int kTriesPerGang = 4;

// A conflict ends as soon as the watch has brought the newer object.
constexpr absl::Duration kFirstConflictBackoff = absl::Milliseconds(20);
// By then the engine has read a pod that the watch has not shown bound.
constexpr absl::Duration kBindingPatience = absl::Minutes(1);

// Most claims are bound sooner, and their pods are then spared a write. Those
// for devices take two writes in turn, in a backlog too.
absl::Duration NominationDelayOf(const Pod& pod) {
  return pod.claims && !pod.claims->mounts.empty() ? absl::Milliseconds(500)
                                                   : absl::Seconds(3);
}

}  // namespace

Transaction::Then Attempts::Track(WriteWindow& window, const QueuedPod& entry,
                                  const Transaction& transaction, Then then) {
  window.Begin();
  return [this, &window, pod = RefOf(*entry.pod), serial = entry.serial,
          began = transaction.now().uptime, then = std::move(then)](
             Transaction& later, const absl::Status& outcome) {
    window.End(began, later.now().uptime, outcome);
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
  const Planner::Task task = Planner::Task::For(entry, transaction);
  const PodQueue::Group* alike = queue_.FindGroup(task.likeness);
  const bool is_known = alike && alike->version == transaction.version() &&
                        !planner_.IsSlow(task.likeness);
  const std::optional<Planner::Result> result =
      is_known ? Planner::Result{.failure = alike->failure}
               : planner_.Get(task, transaction);
  if (!result)
    return Park(entry, alike ? Failure(alike->failure) : entry.told,
                transaction);

  const auto& [plan, failure] = *result;
  // An allocation may be all that keeps the pod from the other nodes.
  if ((plan.action == Plan::Action::kNothing ||
       plan.action == Plan::Action::kEvict) &&
      FreeDevices(*pod, transaction))
    return BackOff(entry, absl::AbortedError("its devices are being freed"),
                   transaction);
  if (YieldsDevices(plan, {&entry}, transaction)) return;
  CountDecision(*pod, failure, transaction);
  if (plan.action == Plan::Action::kPlace)
    return Reserve(entry, plan.assignments.front().node, transaction);
  ++entry.attempts;
  if (pod->spec->may_preempt && !is_known &&
      plan.action != Plan::Action::kAwaitVictims)
    ++stats_.preemption_attempts;
  if (plan.action == Plan::Action::kEvict) {
    Preempt(&entry, plan.assignments.front(), transaction);
  } else if (plan.action == Plan::Action::kNothing) {
    entry.nominated = entry.held = Symbol();
    transaction.Release(*pod);
  }
  Park(entry, failure, transaction);
}

void Attempts::Reserve(QueuedPod& entry, const Symbol& node,
                       Transaction& transaction) {
  const NodeId id = transaction.index().nodes().Find(node.view()).value();
  entry.got_nominated = entry.nominated == node;
  entry.nominated = entry.held = Symbol();
  ++entry.attempts;
  entry.attempt_began = transaction.now().uptime;
  const PodPtr pod = entry.pod;
  const Index& index = transaction.index();
  if (!pod->claims && !MayUseDevices(index.objects(), *pod)) {
    transaction.Reserve(*pod, id);
    return Bind(entry, node, transaction);
  }
  std::vector<ClaimWrite> volumes;
  std::vector<DeviceClaimWrite> devices;
  {
    Decision decision = transaction.Decide(*pod);
    const std::vector<ObjectPtr> taken = decision.Takes(id);
    volumes = VolumeWritesFor(decision.incoming(), id, taken);
    for (const ObjectPtr& object : taken) {
      if (object->kind != Kind::kResourceClaim) continue;
      const auto& claim = static_cast<const ResourceClaim&>(*object);
      const auto* known =
          index.objects().Find<ResourceClaim>(claim.kind, claim.ns, claim.name);
      if (known && known->allocation) continue;
      if (claim.allocation.value().guessed) {
        transaction.Release(*pod);
        return BackOff(entry, absl::AbortedError("its devices are taken"),
                       transaction);
      }
      devices.push_back(
          Allocating(index, claim, *pod, id, transaction.now().wall));
    }
  }
  transaction.Reserve(*pod, id);
  queue_.Move(entry, State::kAwaitingClaims,
              transaction.now().uptime + NominationDelayOf(*pod));
  entry.writes = 0;
  entry.asked.clear();
  entry.rivals.reset();
  entry.yielding_since = kNever;
  for (const ClaimWrite& write : volumes)
    transaction.PatchObject(write.assumed, write.patch,
                            AwaitWrite(entry, transaction));
  for (const DeviceClaimWrite& write : devices)
    transaction.WriteDeviceClaim(write, AwaitWrite(entry, transaction));
  ReviewClaims(entry, transaction);
}

Transaction::Then Attempts::AwaitWrite(QueuedPod& entry,
                                       const Transaction& transaction) {
  ++entry.writes;
  return Track(window_, entry, transaction,
               [this](QueuedPod* waiting, Transaction& later,
                      const absl::Status& outcome) {
                 if (!waiting) return;
                 --waiting->writes;
                 outcome.ok() ? ReviewClaims(*waiting, later)
                              : Fail(*waiting,
                                     At("cannot bind a claim", outcome), later);
               });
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
  const std::optional<NodeId> id =
      transaction.index().nodes().Find(node.view());
  absl::StatusOr<bool> bound =
      !id || !MayUseDevices(transaction.index().objects(), *pod)
          ? true
          : ReviewDevices(entry, *id, transaction);
  if (bound.value_or(false)) {
    Decision decision = transaction.Decide(*pod);
    bound = AreClaimsBound(decision, node);
  }
  if (!bound.ok()) return Fail(entry, bound.status(), transaction);
  // Otherwise the loop comes back to it.
  if (*bound && window_.has_room() && transaction.Ready().ok())
    Bind(entry, node, transaction);
}

void Attempts::Bind(QueuedPod& entry, const Symbol& node,
                    Transaction& transaction) {
  queue_.Move(entry, State::kBinding,
              transaction.now().uptime + kBindingPatience);
  const auto on_reply = [this, bound = entry.pod, began = entry.attempt_began,
                         arrived = entry.arrived, attempts = entry.attempts,
                         node](QueuedPod* current, Transaction& later,
                               const absl::Status& outcome) {
    if (!outcome.ok()) {
      if (current) Fail(*current, outcome, later);
      return;
    }
    const Pod& pod = *bound;
    const Uptime now = later.now().uptime;
    Count(pod, "scheduled", now - began);
    stats_.waits[std::min(attempts, kMostAttemptsCounted)].Add(
        absl::ToDoubleSeconds(now - arrived));
    events_.Add({.pod = RefOf(pod),
                 .scheduler = pod.spec->scheduler_name.str(),
                 .reason = "Scheduled",
                 .action = "Binding",
                 .message = absl::StrCat("Successfully assigned ",
                                         pod.FullName(), " to ", node.view()),
                 .time = later.now().wall});
  };
  transaction.BindThen(*entry.pod, node.str(),
                       Track(window_, entry, transaction, on_reply));
}

void Attempts::CountDecision(const Pod& pod, const Failure& failure,
                             const Transaction& transaction) {
  const absl::Duration taken = transaction.Elapsed();
  stats_.decisions.Add(absl::ToDoubleSeconds(taken));
  if (!failure.reason.empty())
    Count(pod, failure.reason == "SchedulerError" ? "error" : "unschedulable",
          taken);
}

void Attempts::Preempt(QueuedPod* entry, const Plan::Assignment& assignment,
                       Transaction& transaction) {
  const auto& [pod, node, victims] = assignment;
  const NodeId id = transaction.index().nodes().Find(node.view()).value();
  if (entry) {
    entry->nominated = node;
    entry->held = Symbol();
    transaction.Hold(*entry->pod, id);
  } else {
    transaction.HoldFor(*pod, id, kStandInTime);
  }
  // Lesser pods that only mean to go there lose their place, and are not
  // deleted.
  std::vector<QueuedPod*> displaced;
  std::vector<PodRef> running;
  for (const PodPtr& victim : victims) {
    QueuedPod* own = queue_.Find(RefOf(*victim));
    if (own && own->state != State::kBinding &&
        transaction.CheckUnbound(RefOf(*victim)).ok()) {
      displaced.push_back(own);
    } else {
      running.push_back(RefOf(*victim));
    }
  }
  for (const Pod* other : transaction.index().nodes()[id].pods) {
    if (other->spec->priority >= pod->spec->priority ||
        !transaction.index().held().contains(other))
      continue;
    if (QueuedPod* own = queue_.Find(RefOf(*other));
        own && own->nominated == node)
      displaced.push_back(own);
  }
  if (!running.empty()) {
    stats_.victims.Add(static_cast<double>(running.size()));
    transaction.AwaitVictims(*pod, std::move(running));
    transaction.EvictVictims(*pod, [&] {
      window_.Begin();
      return [this, began = transaction.now().uptime](
                 Transaction& later, const absl::Status& outcome,
                 const PodEvent& event) {
        window_.End(began, later.now().uptime, outcome);
        if (outcome.ok()) events_.Add(event);
        on_reply_();
      };
    });
  }
  for (QueuedPod* other : displaced) {
    queue_.Move(*other, State::kActive);
    other->nominated = Symbol();
    transaction.Release(*other->pod);
  }
}

void Attempts::Park(QueuedPod& entry, const Failure& failure,
                    Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  PodQueue::Group& group = queue_.Park(entry);
  if (group.pods.size() == 1 ||
      failure.Outdates(group.failure, transaction.index()) ||
      now - group.since >= kLongestWait) {
    group.since = now;
    for (const auto& [order, other] : group.pods) {
      if (other != &entry) queue_.SetDeadline(*other, now);
    }
  }
  group.failure = failure;
  group.version = transaction.version();
  group.outdated_since = kNever;
  WriteStatus(entry, failure, transaction);
}

void Attempts::GiveUpGang(const Pod& member, Transaction& transaction) {
  const GangTable::Members& members = transaction.index().gangs().Of(member);
  if (!transaction.AreOnlyReserved(members.placed)) return;
  std::vector<QueuedPod*> entries;
  for (const Pod* pod : members.pending)
    entries.push_back(queue_.Find(RefOf(*pod)));
  for (QueuedPod* entry : entries) {
    if (!entry || entry->state == State::kGated) continue;
    queue_.Move(*entry, State::kBackoff,
                transaction.now().uptime + kLongestBackoff);
    transaction.Release(*entry->pod);
  }
}

void Attempts::Fail(QueuedPod& entry, const absl::Status& error,
                    Transaction& transaction) {
  Count(*entry.pod, "error", transaction.now().uptime - entry.attempt_began);
  transaction.GiveUpBinding(*entry.pod);
  // Its Binding has lost a race with its own nomination. It needs no more
  // victims.
  if (const Reservation* hold = transaction.FindReservation(RefOf(*entry.pod));
      hold && entry.got_nominated && absl::IsAborted(error))
    entry.nominated = hold->node();
  BackOff(entry, error, transaction);
  if (absl::IsAborted(error) || absl::IsNotFound(error)) return;
  if (entry.errors >= kTriesPerGang &&
      transaction.options().KeepsGangOf(*entry.pod->spec))
    GiveUpGang(*entry.pod, transaction);
  LOG(WARNING) << "could not schedule " << entry.pod->FullName() << ": "
               << error.message();
  WriteStatus(
      entry,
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

void Attempts::Nominate(QueuedPod& entry, Transaction& transaction) {
  const Reservation* reservation =
      transaction.FindReservation(RefOf(*entry.pod));
  if (!reservation || entry.pod->pending->nominated_node == reservation->node())
    return;
  // It changes the version that the Binding names, so that waits for the reply.
  ++entry.writes;
  transaction.PatchStatus(RefOf(*entry.pod),
                          {.nominated_node = reservation->node().str()},
                          Track(status_window_, entry, transaction,
                                [this](QueuedPod* waiting, Transaction& later,
                                       const absl::Status& /*outcome*/) {
                                  if (!waiting) return;
                                  --waiting->writes;
                                  ReviewClaims(*waiting, later);
                                }));
}

void Attempts::Expire(QueuedPod& entry, Transaction& transaction) {
  if (entry.state == State::kUnschedulable) {
    const Failure& failure =
        queue_.FindGroup(PodQueue::LikenessOf(entry))->failure;
    // The attempt of the first of its group stands for its own.
    if (!entry.waits_with_gang) CountDecision(*entry.pod, failure, transaction);
    return WriteStatus(entry, failure, transaction);
  }
  if (entry.state != State::kAwaitingClaims)
    return queue_.Move(entry, State::kActive);
  if (const Uptime end = entry.attempt_began + kClaimTimeout;
      transaction.now().uptime < end) {
    queue_.SetDeadline(entry, end);
    if (transaction.now().uptime - entry.attempt_began >=
        NominationDelayOf(*entry.pod))
      Nominate(entry, transaction);
    return ReviewClaims(entry, transaction);
  }
  Fail(entry,
       absl::DeadlineExceededError(
           absl::StrCat("the claims were not bound within ",
                        absl::FormatDuration(kClaimTimeout))),
       transaction);
}

}  // namespace lodestone
