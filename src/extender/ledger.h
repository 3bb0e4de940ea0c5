// The state machine of each pod that the scheduler has asked about.
//
//                 filter                        bind           201
//   kAsked ---+-> kReserved ----------------> kBinding -----> kBound
//      ^      +-> kRejected   (until woken)     |  ^            |
//      |      +-> kSteered    (until offered)   v  | (read)     | (unseen)
//      |      +-> kPreempting -> kSteered      kUnsettled <-----+
//      +--- refiltered, expired, refused, failed or woken
//
// A record ends, in any phase, when the watch shows its pod bound or gone.

#ifndef LODESTONE_EXTENDER_LEDGER_H_
#define LODESTONE_EXTENDER_LEDGER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "client/cluster.h"
#include "index/index.h"
#include "model/pod.h"
#include "rules/framework/profile.h"

namespace lodestone {

enum class Phase : uint8_t {
  // The next move is the scheduler's, and the pod counts nowhere.
  kAsked,
  // No node fits. The pod is woken when one does.
  kRejected,
  // A node is held until the scheduler offers it.
  kSteered,
  // A node is held while its victims go.
  kPreempting,
  // From here on the pod counts like a bound one.
  kReserved,
  // Its Binding is in flight.
  kBinding,
  // Only a read can tell whether it is bound.
  kUnsettled,
  // Bound, though the watch has yet to show it.
  kBound,
};

// An absent UID, as in a hand-written snapshot, matches any.
inline bool SameUid(absl::string_view a, absl::string_view b) {
  return a == b || a.empty() || b.empty();
}

inline PodRef RefOf(const Pod& pod) {
  return {pod.ns.str(), pod.name, pod.uid};
}

struct Record {
  // What lasts for one phase. Every move resets it.
  struct Stay {
    absl::Time since;
    // A request to the API server is under way, or may not be repeated yet.
    absl::Time busy_until = absl::InfinitePast();
    // kReserved: the world has changed in a way that calls for a fresh check.
    bool suspect = false;
    // kSteered, kPreempting: nominate once the pod's failure shows this text.
    std::optional<std::string> cue;
    // kPreempting.
    std::vector<PodRef> victims;
    // kRejected, kPreempting: when the search for room last ran, and on what.
    absl::Time searched_at;
    uint64_t searched_version = 0;
  };

  // Nodes that fit as far as Lodestone can tell, but that the scheduler did not
  // take. It may know better or merely lag, so the doubt runs out, ever later.
  struct Doubt {
    NodeSet nodes;
    int passed_over = 0;
    absl::Time until = absl::InfiniteFuture();
    absl::Duration span = absl::Seconds(1);
  };

  const Symbol& node() const { return assumed->node_name; }

  // As the scheduler last sent it.
  PodPtr pod;
  Phase phase = Phase::kAsked;
  // The pod on its node. Set from kSteered on, and then in the index.
  PodPtr assumed;
  // Orders reservations.
  uint64_t serial = 0;
  Stay stay;

  Doubt doubt;
  // How many times a node has been held for the pod.
  int holds = 0;
  // Its last two rejections on a sampled offer, the older first.
  std::array<absl::Time, 2> rejected_at = {absl::InfinitePast(),
                                           absl::InfinitePast()};
};

// Keeps the records, and keeps the index in step with them. Not thread-safe.
class Ledger {
 public:
  Ledger(Index& index, const Profile& profile)
      : index_(index), profile_(profile) {}

  // The record of `pod`, which replaces that of an earlier pod of its name.
  Record& Open(const PodPtr& pod, absl::Time now);
  // Null if there is none for that name and UID.
  Record* Find(const PodRef& pod) {
    return Find(Symbol(pod.ns), pod.name, pod.uid);
  }
  Record* Find(const Pod& pod) { return Find(pod.ns, pod.name, pod.uid); }
  void Close(Record& record, absl::Time now);

  // The only way to change phase. `node` is given from kSteered on.
  void Move(Record& record, Phase phase, absl::Time now,
            const Symbol& node = Symbol());

  // Follows a change that the index has just taken in.
  void Observe(const Index::Change& change, absl::Time now);

  // Moving a record invalidates iterators.
  const absl::flat_hash_set<Record*>& In(Phase phase) const {
    return by_phase_[static_cast<size_t>(phase)];
  }
  std::vector<Record*> All();
  // Rises whenever room may have appeared.
  uint64_t version() const { return version_; }

 private:
  Record* Find(const Symbol& ns, const std::string& name,
               absl::string_view uid);
  void ObservePod(const Pod* before, const PodPtr& after, absl::Time now);
  void ObserveOwnUpdate(Record& record, const Pod* before, const PodPtr& after,
                        absl::Time now);
  void ObserveNode(const Node* before, const Node* after, absl::Time now);
  // `other` has come to count somewhere without Lodestone's doing.
  void SuspectThoseHinderedBy(const Pod& other, absl::Time now);
  void SuspectIf(absl::FunctionRef<bool(const Record&)> affected);
  // Takes the record's pod out of the index. With `kept`, it is about to count
  // on the same node again, so nobody who relied on it need worry.
  void Release(Record& record, bool kept, absl::Time now);
  void Erase(Record& record);

  Index& index_;
  const Profile& profile_;
  absl::node_hash_map<std::pair<Symbol, std::string>, Record> records_;
  std::array<absl::flat_hash_set<Record*>,
             static_cast<size_t>(Phase::kBound) + 1>
      by_phase_;
  uint64_t serial_ = 0;
  uint64_t version_ = 0;
};

// Starts every `Error`, and so tells Lodestone's from others in a pod's status.
inline constexpr absl::string_view kErrorPrefix = "lodestone: ";

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_LEDGER_H_
