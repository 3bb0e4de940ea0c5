#ifndef LODESTONE_INDEX_INDEX_H_
#define LODESTONE_INDEX_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/attached_volumes.h"
#include "index/device_table.h"
#include "index/gang_table.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "index/pod_counts.h"
#include "index/pod_postings.h"
#include "index/request_mix.h"
#include "index/selector_map.h"
#include "index/spread_tally.h"
#include "index/term_index.h"
#include "index/victim_bounds.h"
#include "index/volume_pools.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/node.h"
#include "model/object.h"
#include "model/other_objects.h"
#include "model/pod.h"

namespace lodestone {

// The cluster, arranged so that a decision costs the same however many pods
// run.
//
// Invariants:
// - A pod is placed if it is bound or assumed, and is not lifted. A placed pod
//   counts everywhere if its node is known, and nowhere if not.
// - Pods are lifted only while a Savepoint is open.
// - Nothing outlives the last object that refers to it, except tallies, which
//   are bounded.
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

  struct Assumed {
    PodPtr pod;
    Standing standing;
  };

  // Either side is null if there was no such object. They are the same pointer
  // if nothing that the model holds has changed.
  struct Change {
    // The object as it last was. At least one side must be set.
    const Object& latest() const { return after ? *after : *before; }

    ObjectPtr before;
    ObjectPtr after;
  };

  using PodsByNode = absl::flat_hash_map<Symbol, std::vector<const Pod*>>;

  Index() = default;
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  // Replaces any object of that kind and name. A finished pod is erased, but
  // its gang remembers one that has succeeded.
  Change Upsert(ObjectPtr object);
  // Erases whichever object has that kind and name.
  Change Erase(const Object& object);
  void BeginEpoch(Kind kind) {
    objects_.BeginEpoch(kind);
    if (kind == Kind::kPod) gangs_.ForgetSucceeded();
  }
  // No savepoint undoes these.
  void SetUnlisted(const KindSet& kinds) { objects_.set_unlisted(kinds); }
  void SetFeatures(const Features& features);

  // Places a pending pod's copy, made by Pod::On(), instead of any assumed pod
  // of its name. Until Forget(), the pod is no nominee.
  void Assume(const PodPtr& pod, Standing standing = Standing::kReserved);
  // Takes away the assumed pod of that name, if there is one.
  void Forget(const Pod& pod);

  // Stop and resume counting a bound or assumed pod. Both are safe to repeat.
  void Lift(const Pod& pod);
  void PutBack(const Pod& pod);
  bool IsLifted(const Pod& pod) const { return lifted_.contains(&pod); }

  const ObjectStore& objects() const { return objects_; }
  const Features& features() const { return objects_.features(); }
  const NodeTable& nodes() const { return nodes_; }

  const Pod* FindPod(const Symbol& ns, absl::string_view name) const {
    return objects_.Find<Pod>(Kind::kPod, ns, name);
  }
  // The assumed pod of that name, or null.
  const Pod* FindAssumed(const Pod& pod) const;
  std::vector<Assumed> AssumedPods() const;
  const absl::flat_hash_set<const Pod*>& held() const { return held_; }

  // The assumed pods that may have lacked a volume or devices when they were
  // assumed.
  const absl::flat_hash_set<const Pod*>& lacking_claims() const {
    return lacking_claims_;
  }
  // Pending pods by status.nominatedNodeName, assumed ones included.
  const PodsByNode& nominees() const { return nominees_; }
  // The same by the one node that they can run on.
  const PodsByNode& pinned() const { return pinned_; }

  // Valid until the next count of another query, or the next change.
  const NodeTally& Count(const PodQuery& query) const {
    return counts_.Get(query);
  }
  // The same, but exact only in the domains of `key` that hold one of `nodes`.
  const NodeTally& CountNear(const PodQuery& query, const Symbol& key,
                             const NodeSet& nodes) const {
    return counts_.GetNear(query, key, nodes);
  }
  // Whether the innermost TimeBudget is spent.
  bool OutOfTime() const { return is_spent_(); }
  // Count() by the domains of `key`, of the pods on `counted`. Valid until the
  // next call, or the next change.
  const SpreadTally& CountSpread(const PodQuery& query, const Symbol& key,
                                 NodeSet counted) const {
    return spread_.Get(query, key, std::move(counted));
  }

  const PodPostings& postings() const { return postings_; }
  const TermIndex& terms() const { return terms_; }
  const GangTable& gangs() const { return gangs_; }
  // Of the snapshot's pods, bound or pending.
  RequestMix& mix() const { return mix_; }

  // The Services or PodDisruptionBudgets that select `pod`, by name.
  std::vector<const SelectorObject*> Selecting(Kind kind, const Pod& pod) const;

  // The pods that count and mount this PersistentVolumeClaim.
  absl::Span<const Pod* const> Mounting(const Symbol& ns,
                                        const Symbol& claim) const;
  // Valid until the next call, or the next change.
  const AttachedVolumes::OfNode& VolumesOn(NodeId node) const {
    return volumes_.Get(objects_, node, nodes_[node]);
  }
  // The PersistentVolumes that no claim has.
  VolumePools& volume_pools() const { return volume_pools_; }
  DeviceTable& devices() const { return devices_; }
  VictimBounds& victim_bounds() const { return victim_bounds_; }
  // Whether a pod of this schedulerName is bound, or was found unschedulable.
  bool ShowsWorkOf(const Symbol& scheduler) const {
    return schedulers_.contains(scheduler);
  }

  // How many pods wait that no scheduler has said a word about, by
  // schedulerName.
  const absl::flat_hash_map<Symbol, int64_t>& untouched() const {
    return untouched_;
  }

  // Whether any pod that counts is less important than `priority`.
  bool HasPodBelow(int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }

  size_t counted_pods() const { return counted_pods_; }
  size_t query_count() const { return counts_.size(); }

 private:
  friend class TimeBudget;
  friend class Savepoint;

  template <typename Undo>
  void OnRollback(Undo undo) {
    if (savepoints_ > 0) undo_log_.emplace_back(std::move(undo));
  }

  void Apply(const Change& change);
  void ApplyPod(const Pod* before, const Pod* after);
  void ApplyNode(const Node* before, NodePtr after);

  // `by` is 1 for a pod that comes to be placed, and -1 for one that ceases to.
  void Place(const Pod& pod, int by);
  void CountOn(NodeId node, const Pod& pod, int by);
  void CountMounts(const Pod& pod, int by);
  void CountScheduler(const Pod& pod, int by);

  ObjectStore objects_;
  NodeTable nodes_;
  PodPostings postings_;
  std::function<bool()> is_spent_ = [] { return false; };
  mutable PodCounts counts_{objects_, nodes_, postings_, is_spent_};

  mutable SpreadTallies spread_{nodes_, counts_};
  mutable AttachedVolumes volumes_;
  mutable VolumePools volume_pools_{objects_, nodes_};
  mutable DeviceTable devices_{objects_, nodes_, is_spent_};
  mutable VictimBounds victim_bounds_{nodes_};
  mutable RequestMix mix_{objects_, nodes_, devices_};
  GangTable gangs_;
  TermIndex terms_{objects_, nodes_, postings_};
  SelectorMap<const SelectorObject> services_{postings_};
  SelectorMap<const SelectorObject> budgets_{postings_};

  // Placed pods whose node is unknown, by its name.
  PodsByNode orphans_;
  PodsByNode nominees_;
  PodsByNode pinned_;
  // Keys view the pods' own names.
  absl::flat_hash_map<std::pair<Symbol, absl::string_view>, PodPtr> assumed_;
  absl::flat_hash_set<const Pod*> held_;
  absl::flat_hash_set<const Pod*> lacking_claims_;
  absl::flat_hash_set<const Pod*> lifted_;
  // By namespace and claim.
  absl::flat_hash_map<std::pair<Symbol, Symbol>,
                      absl::InlinedVector<const Pod*, 1>>
      mounts_;
  absl::flat_hash_map<Symbol, int64_t> schedulers_;
  absl::flat_hash_map<Symbol, int64_t> untouched_;
  std::map<int32_t, int64_t> priorities_;
  size_t counted_pods_ = 0;

  // How many are open, and what undoes the changes made since the first.
  int savepoints_ = 0;
  std::vector<std::function<void()>> undo_log_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_INDEX_H_
