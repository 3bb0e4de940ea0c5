#ifndef LODESTONE_ENGINE_TRANSACTION_H_
#define LODESTONE_ENGINE_TRANSACTION_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/symbol.h"
#include "client/cluster.h"
#include "engine/decider.h"
#include "engine/decision.h"
#include "engine/freshness.h"
#include "engine/ledger.h"
#include "engine/memory_cluster.h"
#include "engine/options.h"
#include "engine/stats.h"
#include "engine/victims.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/time_budget.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/profile.h"

namespace lodestone {

class Engine;
class Transaction;

// Hears of each change to the snapshot, in the transaction that makes it.
class Observer {
 public:
  virtual ~Observer() = default;
  // The two sides of `change` differ.
  virtual void OnChange(Transaction& transaction,
                        const Index::Change& change) = 0;
};

// How long to wait before a request to the API server is repeated.
inline constexpr absl::Duration kRetryInterval = absl::Seconds(1);

// How long after a node is held its victims may still be deleted.
inline constexpr absl::Duration kEvictionPatience = absl::Seconds(5);

// The budget of a transaction. Whatever it has yet to judge by then fails.
inline constexpr absl::Duration kLongestTransaction = absl::Milliseconds(400);

// What has become of the victims of a pod that holds a node.
enum class VictimState : uint8_t {
  kGone,
  // One is terminating, or they have only just been told to go.
  kLeaving,
  kStaying,
};

// Sole use of the engine, at one instant. Only Engine::Transact() makes one, so
// whoever has it holds the engine's lock.
class Transaction {
 public:
  // Gets the outcome of a request, in a transaction of its own.
  using Then = std::function<void(Transaction&, const absl::Status&)>;

  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  const EngineOptions& options() const;
  const Instant& now() const { return now_; }
  // Since now().
  absl::Duration Elapsed() const {
    return options().clock().uptime - now_.uptime;
  }
  const Index& index() const { return state_.index; }

  // Rises whenever room may have appeared.
  uint64_t version() const { return state_.ledger.version(); }

  // OK if the snapshot is complete and fresh; otherwise Unavailable, saying
  // what it lacks. Nothing may be decided until then.
  absl::Status Ready() const;
  EngineStats GetStats() const;

  // The snapshot's pod of that name and UID, or null.
  PodPtr FindPod(const PodRef& pod) const;
  const Reservation* FindReservation(const PodRef& pod) const {
    return state_.ledger.Find(pod);
  }

  // `pod` must outlive the decision, and the decision must end with this.
  Decision Decide(const Pod& pod) { return decider()(pod); }
  Decider decider() {
    return {state_.index, state_.demands, options(), now_.wall};
  }

  // Each replaces any reservation of the pod. A hold lasts until it is
  // released; the other also ends after the reservation timeout.
  void Hold(const Pod& pod, NodeId node);
  void Reserve(const Pod& pod, NodeId node);
  // A hold for a pod that does not exist. It ends by itself.
  void HoldFor(const Pod& pod, NodeId node, absl::Duration time);
  // Safe to call with none made.
  void Release(const Pod& pod);
  // For a reserved pod that will be tried again. Frees its room, unless it is
  // of a gang or could preempt whoever took the room.
  void GiveUpBinding(const Pod& pod);

  // Whether each has a reservation, and none a Binding.
  bool AreOnlyReserved(const absl::flat_hash_set<const Pod*>& pods) const {
    return std::ranges::all_of(pods, [&](const Pod* pod) {
      const Reservation* reservation = state_.ledger.Find(*pod);
      return reservation && reservation->phase == Phase::kReserved;
    });
  }
  // Unavailable if the pod's Binding has been written, or may have been.
  absl::Status CheckUnbound(const PodRef& pod) const;
  // Checks the pod on `node`, unless a valid reservation stands, and writes the
  // Binding. Calls `done` exactly once, outside the lock and on any thread.
  void Bind(const Pod& pod, const std::string& node, const Cluster::Done& done);
  // The same, but the outcome comes in a transaction of its own.
  void BindThen(const Pod& pod, const std::string& node, Then then);

  // Both are for a pod that holds a node. The first only notes its victims.
  void AwaitVictims(const Pod& pod, std::vector<PodRef> victims);
  // Marks and deletes them. None is deleted once the hold has ended, or after
  // kEvictionPatience.
  void EvictVictims(const Pod& pod);
  // The same, but it records no Event. `begin` is called for each victim, and
  // its result when that one's writes have ended.
  using Evicted = std::function<void(Transaction&, const absl::Status&,
                                     const PodEvent& if_ok)>;
  void EvictVictims(const Pod& pod, const std::function<Evicted()>& begin);
  VictimState StateOfVictims(const Pod& pod) const;

  // Asks the Eviction API, no later than kEvictionPatience from now.
  void RequestEviction(const PodRef& pod, Then then);

  // Logs and counts a failure.
  void PatchStatus(const PodRef& pod, const StatusPatch& patch, Then then);

  void RecordEvent(const PodEvent& event, Then then);

  // Writes `patch`, and until the watch says otherwise takes it to have made
  // `assumed` of the object of that name. If the write fails, the object is as
  // it was.
  void PatchObject(const ObjectPtr& assumed, const std::string& patch,
                   Then then);

  // An allocation for a pod counts at once, and any other write only when the
  // watch shows it. Meanwhile the claim may have a `pending_write`, which a
  // failure takes back.
  void WriteDeviceClaim(const DeviceClaimWrite& write, Then then);

  // These change the snapshot, as a watch event does.
  void Upsert(ObjectPtr object);
  void Erase(const Object& object) { Publish(state_.index.Erase(object)); }

  // Runs `call` on this thread, once the lock has been released.
  void Defer(std::function<void()> call) {
    deferred_.push_back(std::move(call));
  }

 private:
  friend class Engine;

  using Deferred = std::vector<std::function<void()>>;
  using Phase = Reservation::Phase;

  // A pod that comes and goes between two lists is never seen by the watch.
  static constexpr absl::Duration kWatchPatience = absl::Seconds(30);

  // All that the engine's lock guards.
  struct State {
    explicit State(const EngineOptions& options) : ledger(index, options) {
      index.SetFeatures(Features({}, options.features));
    }

    Index index;
    Ledger ledger;
    DemandCache demands;
    Freshness freshness;
    EngineCounters counters;
    std::vector<Observer*> observers;
  };

  Transaction(Engine& engine, State& state, Deferred& deferred);

  // Tells the ledger and the observers of a change to the index.
  void Publish(const Index::Change& change);

  void Answer(const Cluster::Done& done, const absl::Status& outcome) {
    Defer([done, outcome] { done(outcome); });
  }

  // Whether the watch has not shown the pod, and so may never show it gone.
  bool IsUnwatched(const Reservation& reservation) const;
  // For kHeld and kReserved. An unwatched pod is read after `patience`.
  void SetDeadline(Reservation& reservation, absl::Duration patience);
  // Does what a reservation's deadline was set for.
  void Review(Reservation& reservation);
  void ReleaseIfGone(const Reservation& reservation);

  absl::Status CheckFit(const Pod& pod, const std::string& node);
  void FinishBind(const PodRef& pod, const Symbol& node,
                  const absl::Status& outcome, const Cluster::Done& done);
  // For a pod whose Binding has failed. A member of a gang keeps its node.
  void Unbind(Reservation& reservation);
  void NoteBound(const PodRef& pod, const Symbol& node);
  void AwaitWatch(const Reservation& reservation, const Symbol& node);
  // Reads the pod, and moves its reservation by the answer. `done`, if set,
  // gets OK if the pod is on its node and `failure` if not.
  void Settle(Reservation& reservation,
              const absl::Status& failure = absl::OkStatus(),
              const Cluster::Done& done = nullptr);

  // The watch shows a claim's new finalizer before its allocation. This is
  // `seen` with the allocation that is still on its way, if there is one.
  ObjectPtr WithPendingAllocation(ObjectPtr seen) const;
  void DeleteVictim(const PodRef& victim, const Reservation& hold,
                    const Evicted& then);
  void NoteFailure(absl::string_view action, const PodRef& pod,
                   const absl::Status& outcome);

  Engine& engine_;
  State& state_;
  Deferred& deferred_;
  const Instant now_;
  const TimeBudget budget_;
  MemoryCluster memory_{engine_, *this};
  // The engine's, or else that in memory.
  Cluster* const cluster_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_TRANSACTION_H_
