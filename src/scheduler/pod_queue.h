#ifndef LODESTONE_SCHEDULER_POD_QUEUE_H_
#define LODESTONE_SCHEDULER_POD_QUEUE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/deadlines.h"
#include "client/cluster.h"
#include "engine/likeness.h"
#include "scheduler/failure.h"
#include "scheduler/rivals.h"

namespace lodestone {

// As in kube-scheduler, a pod is tried and told again after this long whatever
// happens.
inline constexpr absl::Duration kLongestWait = absl::Minutes(5);

// So many pods are told something new no more often than this.
inline absl::Duration RetellInterval(int64_t pods) {
  return std::max(absl::Seconds(2), pods * absl::Milliseconds(20));
}

// A pending pod that the loop is to place.
struct QueuedPod {
  enum class State : uint8_t {
    kGated,
    kActive,
    // It is active again at its deadline.
    kBackoff,
    // It waits, among its likes, for a change that helps.
    kUnschedulable,
    // A member of a gang that has its reservation, and awaits its turn to be
    // bound.
    kReserved,
    // It has a reservation, and its claims are being bound.
    kAwaitingClaims,
    // Its Binding is in flight, or the watch has yet to show it.
    kBinding,
  };

  // As the watch last showed it.
  PodPtr pod;
  State state = State::kGated;
  // Its place among pods of its priority.
  uint64_t order = 0;
  // Changes with the state, so that a late reply can tell that it is late.
  uint64_t serial = 0;

  Uptime arrived;
  Uptime attempt_began;
  int attempts = 0;
  int errors = 0;

  // Of kUnschedulable: it waits with its whole gang, and is told why at its
  // deadline.
  bool waits_with_gang = false;

  // The node that it has preempted for, or empty.
  Symbol nominated;
  // Whether that is the node which it was last given.
  bool got_nominated = false;
  // The node that is held for it while its gang gathers room, or empty.
  Symbol held;

  // Since when it has left its devices to another scheduler's pods.
  Uptime yielding_since = kNever;

  // Of kAwaitingClaims: the writes that have had no reply.
  int writes = 0;
  // Also of that state: the ResourceClaims that it has been written into, with
  // the empty name for its own status; and whom it waits for once it has them.
  std::vector<std::string> asked;
  std::optional<Rivals::Watch> rivals;

  // What its condition is to say, and since when.
  Failure told;
  Uptime told_at = kLongAgo;
  // Its status patch waits for room.
  bool is_to_patch = false;
  // Of its last status patch, and its last FailedScheduling event.
  Uptime written_at = kLongAgo;
  Uptime event_at = kLongAgo;
};

// Keeps the pending pods in the order in which they are to be tried. Not
// thread-safe.
class PodQueue {
 public:
  using State = QueuedPod::State;

  // The unschedulable pods of one likeness.
  struct Group {
    QueuedPod& first() const { return *pods.begin()->second; }

    // Never empty. By their order.
    std::map<uint64_t, QueuedPod*> pods;
    Failure failure;
    // The engine's version and the time at which that was found.
    uint64_t version = 0;
    Uptime since;
    // Since when it has been seen to be outdated.
    Uptime outdated_since = kNever;
  };

  static Likeness LikenessOf(const QueuedPod& entry) {
    return entry.waits_with_gang
               ? Likeness::OfGang(*entry.pod)
               : Likeness::Of(*entry.pod, !entry.nominated.empty());
  }

  // Null if there is none of that name and UID.
  QueuedPod* Find(const PodRef& pod);
  // It starts as kGated.
  QueuedPod& Add(PodPtr pod);
  void Erase(QueuedPod& entry);

  // For any state but kUnschedulable. An entry's pod may change in its
  // likeness, and its nomination may change, only outside that state.
  void Move(QueuedPod& entry, State state, Uptime deadline = kNever);
  Group& Park(QueuedPod& entry);
  // Puts a pod that is neither active nor unschedulable behind the others.
  void SendToBack(QueuedPod& entry) { entry.order = ++counter_; }

  void SetDeadline(QueuedPod& entry, Uptime deadline) {
    deadlines_.Set(&entry, deadline);
  }
  // Puts the pods of each priority in the order of `rank`. None may be
  // unschedulable.
  void Reorder(absl::FunctionRef<std::pair<bool, int64_t>(const Pod&)> rank);

  bool HasActiveAhead(const QueuedPod& entry) const {
    return !active_.empty() && active_.begin()->first < RankOf(entry);
  }
  bool HasNext() const { return !active_.empty() || !reserved_.empty(); }
  // The most important active pod and the first reserved one, by turns, so that
  // a large gang holds up no other pod. Null if there is neither.
  QueuedPod* Next();
  QueuedPod* PopDue(Uptime now) { return deadlines_.PopDue(now); }

  Group* FindGroup(const Likeness& likeness);
  const absl::node_hash_map<Likeness, Group>& groups() const { return groups_; }
  const absl::flat_hash_set<QueuedPod*>& awaiting_claims() const {
    return awaiting_claims_;
  }
  int64_t Count(State state) const {
    return counts_[static_cast<size_t>(state)];
  }
  void ForEach(absl::FunctionRef<void(QueuedPod&)> visit);

 private:
  static std::pair<int64_t, uint64_t> RankOf(const QueuedPod& entry) {
    return {-int64_t{entry.pod->spec->priority}, entry.order};
  }
  void Leave(QueuedPod& entry);
  void Enter(QueuedPod& entry, State state);

  absl::node_hash_map<std::pair<Symbol, std::string>, QueuedPod> entries_;
  absl::btree_map<std::pair<int64_t, uint64_t>, QueuedPod*> active_;
  absl::btree_map<uint64_t, QueuedPod*> reserved_;
  bool is_turn_of_reserved_ = false;
  absl::node_hash_map<Likeness, Group> groups_;
  absl::flat_hash_set<QueuedPod*> awaiting_claims_;
  Deadlines<QueuedPod> deadlines_;
  std::array<int64_t, 7> counts_{};
  uint64_t counter_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_POD_QUEUE_H_
