#ifndef LODESTONE_ENGINE_LEDGER_H_
#define LODESTONE_ENGINE_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "base/clock.h"
#include "base/deadlines.h"
#include "base/symbol.h"
#include "client/cluster.h"
#include "engine/options.h"
#include "index/index.h"
#include "model/node.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/profile.h"
#include "rules/framework/rule.h"

namespace lodestone {

inline PodRef RefOf(const Pod& pod) {
  return {pod.ns.str(), pod.name, pod.uid};
}

// Whether every rule would treat two versions of a pod the same.
inline bool LooksAlike(const Pod& a, const Pod& b) {
  return a.labels == b.labels && a.spec == b.spec;
}

// A pod that counts on a node before the watch shows it bound. It ends, in any
// phase, when the watch shows its pod bound or gone.
//
//   kHeld --> kReserved --> kBinding ---- 201 ----> kBound
//                              |                    ^    |
//                              v        (read)      |    | (never seen)
//                          kUnsettled --------------+ <--+
struct Reservation {
  enum class Phase : uint8_t {
    // The pod keeps others out, but they cannot rely on it.
    kHeld,
    // From here on the pod counts like a bound one.
    kReserved,
    // Its Binding is in flight.
    kBinding,
    // Only a read can tell whether it is bound.
    kUnsettled,
    // Bound, though the watch has yet to show it.
    kBound,
  };

  const Symbol& node() const { return pod->node_name; }

  // On its node, as the index has it.
  PodPtr pod;
  Phase phase = Phase::kHeld;
  // When the phase began.
  Uptime since;
  // Rises with each reservation, and so also tells one from its successor.
  uint64_t serial = 0;
  // The cluster has changed in a way that calls for a fresh check at bind.
  bool needs_check = false;
  // It ends at its deadline.
  bool lapses = false;
  // The pods that have been told to make room for it.
  std::vector<PodRef> victims;
};

// Keeps the reservations, and keeps the index in step with them. Not
// thread-safe.
class Ledger {
 public:
  Ledger(Index& index, const EngineOptions& options)
      : index_(index), options_(options) {}

  // Null if there is none for that name and UID.
  Reservation* Find(const PodRef& pod) {
    return Find(Symbol(pod.ns), pod.name, pod.uid);
  }
  Reservation* Find(const Pod& pod) { return Find(pod.ns, pod.name, pod.uid); }

  // Replaces any reservation of that name, and clears its deadline.
  Reservation& Put(const Pod& pod, const Symbol& node, Reservation::Phase phase,
                   const Instant& now);
  void Release(Reservation& reservation, const Instant& now);

  // Follows a change that the index has just taken in.
  void Observe(const Index::Change& change, const Instant& now);
  // `other` has come to count on a node that Lodestone did not choose for it.
  void RecheckThoseHinderedBy(const Pod& other, const Instant& now);

  Deadlines<Reservation>& deadlines() { return deadlines_; }
  size_t size() const { return reservations_.size(); }
  // Rises whenever room may have appeared.
  uint64_t version() const { return version_; }
  // For a change that is not of one object.
  void NoteChange() { ++version_; }

 private:
  using Phase = Reservation::Phase;

  Reservation* Find(const Symbol& ns, const std::string& name,
                    absl::string_view uid);
  // Unlike Release(), it takes the pod to stay where it is.
  void Erase(Reservation& reservation);

  void ObservePod(const Pod* before, const Pod* after, const Instant& now);
  void ObserveNode(const Node* before, const Node* after, const Instant& now);
  void RecheckIf(absl::FunctionRef<bool(const Reservation&)> affected);
  CompiledPod Compile(const Reservation& reservation,
                      const Instant& now) const {
    return options_.Compile(index_, *reservation.pod, now.wall);
  }
  Influence InfluenceOn(const CompiledPod& incoming, const Pod& other) const {
    return InfluenceOf(incoming, options_.FiltersOf(incoming.spec()), other);
  }

  Index& index_;
  const EngineOptions& options_;
  absl::node_hash_map<std::pair<Symbol, std::string>, Reservation>
      reservations_;
  // Those in kReserved whose last check still stands.
  absl::flat_hash_set<Reservation*> checked_;
  Deadlines<Reservation> deadlines_;
  uint64_t serial_ = 0;
  uint64_t version_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_LEDGER_H_
