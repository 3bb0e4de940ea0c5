#ifndef LODESTONE_EXTENDER_STEP_H_
#define LODESTONE_EXTENDER_STEP_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/deadlines.h"
#include "base/errors.h"
#include "base/symbol.h"
#include "client/cluster.h"
#include "engine/transaction.h"
#include "extender/options.h"
#include "extender/record.h"
#include "extender/stats.h"
#include "extender/waitlist.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

// Starts every `Error`, and so tells Lodestone's from others in a pod's status.
inline constexpr absl::string_view kErrorPrefix = "lodestone: ";

// Makes one of the engine's errors an `Error`. OK stays OK.
inline absl::Status Prefixed(const absl::Status& status) {
  return At(kErrorPrefix, status, "");
}

// An answer that has the scheduler retry after its backoff, without preempting.
template <typename... Parts>
absl::Status TryAgain(const Parts&... parts) {
  return absl::UnavailableError(absl::StrCat(kErrorPrefix, parts...));
}

// One step of the protocol: the records, within a transaction of the engine. It
// keeps each record's phase, reservation and timers consistent.
class Step {
 public:
  // What lasts from one step to the next. Only a Step can read it, and a Step
  // takes a Transaction, so the engine's lock guards it.
  class State {
   public:
    explicit State(const ExtenderOptions& options) : options_(options) {}

   private:
    friend class Step;

    const ExtenderOptions options_;
    absl::node_hash_map<std::pair<Symbol, std::string>, Record> records_;
    absl::flat_hash_set<Record*> holding_;
    int64_t rejected_ = 0;
    uint64_t serial_ = 0;
    Waitlist waitlist_;
    // For pods that the watch has not shown, and so may never show gone.
    Deadlines<Record> expiries_;
    ExtenderCounters counters_;
  };

  Step(Transaction& engine, State& state) : engine_(engine), state_(state) {}

  Transaction& engine() const { return engine_; }
  const NodeTable& nodes() const { return engine_.index().nodes(); }
  Uptime now() const { return engine_.now().uptime; }
  const ExtenderOptions& options() const { return state_.options_; }
  bool Serves(const Pod& pod) const {
    return engine_.options().Serves(*pod.spec);
  }
  ExtenderCounters& counters() const { return state_.counters_; }
  Stats GetStats() const {
    return {engine_.GetStats(), state_.counters_, state_.rejected_};
  }

  // The record of `pod`, which replaces that of an earlier pod of its name.
  Record& Open(const PodPtr& pod);
  // Null if there is none for that name and UID.
  Record* Find(const PodRef& pod) const;
  // Releases the pod's reservation too.
  void Close(Record& record);
  void CloseExpired();

  // To kAsked or kRejected, releasing any reservation.
  void Release(Record& record, Phase phase = Phase::kAsked);
  // To kSteered or kPreempting.
  void Hold(Record& record, Phase phase, NodeId node);
  // Changes the phase, and leaves the reservation to the caller.
  void Move(Record& record, Phase phase, const Symbol& node = Symbol());

  // The records in kSteered and kPreempting.
  std::vector<Record*> Holding() const {
    return {state_.holding_.begin(), state_.holding_.end()};
  }

  // The nodes, less those that the record backs off from.
  NodeSet NodesFor(const Record& record) const {
    return nodes().all() - record.backoff.nodes;
  }
  // A new node may get the id of one that is gone.
  void ForgetMissingNodes();

  // Has room searched for again after `rest`, once there may be some.
  void Wait(Record& record, absl::Duration rest);
  // The same, whether or not anything changes.
  void RetryAfter(Record& record, absl::Duration rest);
  Record* NextToSearchFor() {
    return state_.waitlist_.PopDue(engine_.version(), now());
  }

  // `then` gets the outcome in a later step, if the record has not moved since.
  void Patch(const Record& record, const StatusPatch& patch,
             std::function<void(Step&, Record&, const absl::Status&)> then);

 private:
  Transaction& engine_;
  State& state_;
};

// Between searches for one pod. It bounds the time that waiting pods take.
inline constexpr absl::Duration kSearchInterval = absl::Milliseconds(200);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_STEP_H_
