#ifndef LODESTONE_SCHEDULER_ATTEMPTS_H_
#define LODESTONE_SCHEDULER_ATTEMPTS_H_

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/transaction.h"
#include "scheduler/event_queue.h"
#include "scheduler/placeholders.h"
#include "scheduler/planner.h"
#include "scheduler/pod_queue.h"
#include "scheduler/stats.h"
#include "scheduler/write_window.h"

namespace lodestone {

// How long a place is kept for a member that is yet to be created. A Job
// replaces a failed pod after ten seconds.
inline constexpr absl::Duration kStandInTime = absl::Seconds(20);

// kube-scheduler waits as long for volumes, and for devices to be ready.
inline constexpr absl::Duration kClaimTimeout = absl::Minutes(10);

// Takes one pod from active to whatever comes of it, through all the replies
// that follow. The engine's lock guards it, so every method takes a
// Transaction.
class Attempts {
 public:
  // All must outlive this. `on_reply` is called when a write has ended.
  Attempts(PodQueue& queue, Planner& planner, EventQueue& events,
           SchedulerStats& stats, std::function<void()> on_reply)
      : queue_(queue),
        planner_(planner),
        events_(events),
        stats_(stats),
        on_reply_(std::move(on_reply)) {}

  // For Bindings, claims and evictions. Status patches have another, so that
  // however many there are, no Binding waits for them.
  const WriteWindow& window() const { return window_; }
  Rivals& rivals() { return rivals_; }
  Placeholders& placeholders() { return placeholders_; }
  // Sends those that had no room, as far as there is some now.
  void PatchStatuses(Transaction& transaction);

  void Begin(QueuedPod& entry, Transaction& transaction);
  // For a pod in kAwaitingClaims: binds it, or gives up, if the time has come.
  void ReviewClaims(QueuedPod& entry, Transaction& transaction);
  // For a pod whose deadline has come.
  void Expire(QueuedPod& entry, Transaction& transaction);

  // These are steps of Begin() that a gang's plan takes too.
  void Reserve(QueuedPod& entry, const Symbol& node, Transaction& transaction);
  // Holds the node and evicts the victims. `entry` is null for a stand-in.
  void Preempt(QueuedPod* entry, const Plan::Assignment& assignment,
               Transaction& transaction);
  // For a pod that gets no node as things stand: frees each allocation that a
  // scheduler made for it, and that no other pod counts on. True if there is
  // one.
  bool FreeDevices(const Pod& pod, Transaction& transaction);
  // Whether the plan would take devices that another scheduler may be taking
  // just now. If so, `entries` are tried again shortly.
  bool YieldsDevices(const Plan& plan, const std::vector<QueuedPod*>& entries,
                     Transaction& transaction);
  void BackOff(QueuedPod& entry, const absl::Status& error,
               const Transaction& transaction);
  // Counts the time since the transaction began.
  void CountDecision(const Pod& pod, const Failure& failure,
                     const Transaction& transaction);

 private:
  // Gets the entry, unless that has moved on meanwhile.
  using Then =
      std::function<void(QueuedPod*, Transaction&, const absl::Status&)>;
  // Counts a write as in flight until the result is called.
  Transaction::Then Track(WriteWindow& window, const QueuedPod& entry,
                          const Transaction& transaction, Then then);

  // For a write that a pod in kAwaitingClaims waits for.
  Transaction::Then AwaitWrite(QueuedPod& entry,
                               const Transaction& transaction);
  // Makes the next writes for the pod's devices, and says whether it can be
  // bound. An error is why it never can.
  absl::StatusOr<bool> ReviewDevices(QueuedPod& entry, NodeId node,
                                     Transaction& transaction);
  // For claims that are allocated and reserved.
  absl::StatusOr<bool> AreDevicesSafe(QueuedPod& entry, NodeId node,
                                      std::vector<DeviceClaimPtr> claims,
                                      Transaction& transaction);
  void Deallocate(const ResourceClaim& claim, Transaction& transaction);
  void Bind(QueuedPod& entry, const Symbol& node, Transaction& transaction);

  // Tells autoscalers that the node of a pod which awaits its claims is in use.
  void Nominate(QueuedPod& entry, Transaction& transaction);
  void Park(QueuedPod& entry, const Failure& failure, Transaction& transaction);
  // Frees the nodes of a gang of which no member can be bound.
  void GiveUpGang(const Pod& member, Transaction& transaction);
  // Gives the pod's node up, and tries again later.
  void Fail(QueuedPod& entry, const absl::Status& error,
            Transaction& transaction);

  // Writes the condition, the nomination and an event, as far as they are new.
  void WriteStatus(QueuedPod& entry, const Failure& failure,
                   Transaction& transaction);
  void PatchStatus(QueuedPod& entry, Transaction& transaction);
  void Count(const Pod& pod, const char* result, absl::Duration taken);

  PodQueue& queue_;
  Planner& planner_;
  EventQueue& events_;
  SchedulerStats& stats_;
  const std::function<void()> on_reply_;
  WriteWindow window_;
  WriteWindow status_window_;
  std::deque<PodRef> to_patch_;
  Rivals rivals_;
  Placeholders placeholders_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_ATTEMPTS_H_
