// The cluster, arranged so that a decision costs the same however many pods
// run.
//
// Invariants:
// - A pod is placed if it is bound, assumed or passed to Place(), and is not
//   lifted. A placed pod counts everywhere if its node is known, and nowhere
//   if not.
// - Nothing outlives the last object that refers to it, except tallies, which
//   are bounded.

#ifndef LODESTONE_INDEX_INDEX_H_
#define LODESTONE_INDEX_INDEX_H_

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "index/pod_counts.h"
#include "index/pod_postings.h"
#include "index/selector_map.h"
#include "index/term_index.h"
#include "model/peripherals.h"
#include "model/pod.h"

namespace lodestone {

// Not thread-safe, even for const methods: they fill a cache.
class Index {
 public:
  // How firmly a pod counts on a node that it is not yet bound to.
  enum class Standing : uint8_t {
    // Like a bound pod.
    kReserved,
    // Like a nominee: it can keep others out, but they cannot rely on it.
    kHeld,
  };

  // Either side is null if there was no such object. They are the same pointer
  // if nothing that the model holds has changed.
  struct Change {
    ObjectPtr before;
    ObjectPtr after;
  };

  Index() = default;
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  // Replaces any object of that kind and name. A finished pod is erased.
  Change Upsert(ObjectPtr object);
  // Erases whichever object has that kind and name.
  Change Erase(const Object& object);
  void BeginEpoch(Kind kind) { objects_.BeginEpoch(kind); }

  // Places a pending pod's copy, made by Pod::On(), until Forget(). Meanwhile
  // the pod is no nominee. At most one pod of a name is assumed.
  void Assume(const Pod& pod, Standing standing);
  void Forget(const Pod& pod);

  // For trying things out; see WhatIf. The pod must outlive its placement.
  void Place(const Pod& pod);
  void Lift(const Pod& pod);

  const ObjectStore& objects() const { return objects_; }
  const NodeTable& nodes() const { return nodes_; }

  const Pod* FindPod(const Symbol& ns, absl::string_view name) const {
    return objects_.Find<Pod>(Kind::kPod, ns, name);
  }
  // The assumed pod of that name, or null.
  const Pod* FindAssumed(const Pod& pod) const;
  const absl::flat_hash_set<const Pod*>& held() const { return held_; }
  // Pending pods by status.nominatedNodeName, assumed ones included.
  const absl::flat_hash_map<Symbol, std::vector<const Pod*>>& nominees() const {
    return nominees_;
  }

  // Valid until the next call of Count(), or the next change.
  const NodeTally& Count(const PodQuery& query) const {
    return counts_.Get(query);
  }
  // The terms of placed pods that match `pod`. Valid until the next change.
  TermIndex::Entries TermsMatching(const Pod& pod) const;
  // The Services that select `pod`, by name.
  std::vector<const PodGroup*> ServicesOf(const Pod& pod) const;
  // Whether any pod that counts is less important than `priority`.
  bool HasPodBelow(int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }

  size_t counted_pods() const { return counted_pods_; }
  size_t query_count() const { return counts_.size(); }
  size_t term_count() const { return terms_.size(); }

 private:
  void Apply(const Change& change);
  void ApplyPod(const Pod* before, const Pod* after);
  void ApplyNode(const Node* before, NodePtr after);
  void ApplyService(const PodGroup* before, const PodGroup* after);
  // `by` is 1 or -1.
  void CountOn(NodeId node, const Pod& pod, int by);

  ObjectStore objects_;
  NodeTable nodes_;
  PodPostings postings_;
  mutable PodCounts counts_{objects_, nodes_, postings_};
  TermIndex terms_{postings_};
  SelectorMap<const PodGroup> services_{postings_};
  // Placed pods whose node is unknown, by its name.
  absl::flat_hash_map<Symbol, std::vector<const Pod*>> orphans_;
  absl::flat_hash_map<Symbol, std::vector<const Pod*>> nominees_;
  // Keys view the pods' own names.
  absl::flat_hash_map<std::pair<Symbol, absl::string_view>, const Pod*>
      assumed_;
  absl::flat_hash_set<const Pod*> held_;
  std::map<int32_t, int64_t> priorities_;
  size_t counted_pods_ = 0;
};

// Changes to an index that are undone when this goes out of scope.
class WhatIf {
 public:
  explicit WhatIf(Index& index) : index_(index) {}
  WhatIf(const WhatIf&) = delete;
  WhatIf& operator=(const WhatIf&) = delete;
  ~WhatIf();

  // `pod` must be placed.
  void Lift(const Pod& pod);
  // Undoes Lift() early.
  void PutBack(const Pod& pod);
  // `pod` is a copy made by Pod::On().
  void Place(PodPtr pod);

 private:
  Index& index_;
  absl::flat_hash_set<const Pod*> lifted_;
  std::vector<PodPtr> placed_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_INDEX_H_
