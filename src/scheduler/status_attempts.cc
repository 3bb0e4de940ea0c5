// The part of Attempts that tells a pod why it waits, by conditions and Events.

#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "scheduler/attempts.h"

namespace lodestone {
namespace {

constexpr absl::Duration kEventRepeatInterval = absl::Minutes(30);
// A little short of kLongestWait, so that such a try always brings the counts
// of nodes up to date.
constexpr absl::Duration kLongestUnchanged = absl::Minutes(4);

}  // namespace

void Attempts::WriteStatus(QueuedPod& entry, const Failure& latest,
                           Transaction& transaction) {
  if (latest.reason.empty()) return;
  const Pod& pod = *entry.pod;
  const Instant& now = transaction.now();
  if (latest.Outdates(entry.told, transaction.index()) ||
      pod.pending->nominated_node != entry.nominated ||
      now.uptime - entry.told_at >= kLongestUnchanged) {
    if (latest.message != entry.told.message) entry.event_at = kLongAgo;
    entry.told = latest;
    entry.told_at = now.uptime;
  }
  const Failure& failure = entry.told;
  if (now.uptime - entry.event_at >= kEventRepeatInterval) {
    entry.event_at = now.uptime;
    events_.Add({.pod = RefOf(pod),
                 .scheduler = pod.spec->scheduler_name.str(),
                 .reason = "FailedScheduling",
                 .action = "Scheduling",
                 .message = failure.message,
                 .time = now.wall,
                 .warning = true});
  }
  if (!std::exchange(entry.is_to_patch, true)) to_patch_.push_back(RefOf(pod));
  PatchStatuses(transaction);
}

void Attempts::PatchStatuses(Transaction& transaction) {
  for (; !to_patch_.empty() && status_window_.has_room();
       to_patch_.pop_front()) {
    QueuedPod* entry = queue_.Find(to_patch_.front());
    // Any other is about to be tried again, or to be bound.
    if (entry && std::exchange(entry->is_to_patch, false) &&
        (entry->state == QueuedPod::State::kUnschedulable ||
         entry->state == QueuedPod::State::kBackoff))
      PatchStatus(*entry, transaction);
  }
}

void Attempts::PatchStatus(QueuedPod& entry, Transaction& transaction) {
  const Pod& pod = *entry.pod;
  const PendingStatus& told = *pod.pending;
  const Failure& failure = entry.told;
  if (told.failure_reason == failure.reason &&
      told.failure_message == failure.message &&
      told.nominated_node == entry.nominated && told.held_node == entry.held)
    return;

  entry.written_at = transaction.now().uptime;
  StatusPatch patch{.condition_type = "PodScheduled",
                    .reason = failure.reason,
                    .message = failure.message,
                    .nominated_node = entry.nominated.str(),
                    .resource_version = told.resource_version,
                    .holds = false,
                    .is_transition = told.failure_reason.empty(),
                    .observed_generation = told.generation,
                    .clears_nomination = entry.nominated.empty() &&
                                         !told.nominated_node.empty()};
  if (told.held_node != entry.held) patch.held_node = entry.held.str();
  transaction.PatchStatus(
      RefOf(pod), patch,
      Track(status_window_, entry, transaction,
            [this](QueuedPod* current, Transaction& later,
                   const absl::Status& outcome) {
              if (current && !outcome.ok() &&
                  current->state == QueuedPod::State::kUnschedulable)
                BackOff(*current, outcome, later);
            }));
}

}  // namespace lodestone
