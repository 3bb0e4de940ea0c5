#ifndef LODESTONE_INSIGHT_SIMULATE_REPLICAS_H_
#define LODESTONE_INSIGHT_SIMULATE_REPLICAS_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "insight/advice/fix.h"
#include "insight/capacity/node_supply.h"
#include "insight/placement.h"
#include "insight/simulate/backlog.h"
#include "model/object.h"
#include "model/pod.h"
#include "workloads/caveats.h"
#include "workloads/pod_maker.h"

namespace lodestone {

// What the workloads of one simulation share.
struct Simulation {
  View& view;
  // The autoscalers' pools, or null.
  NodeSupply* supply = nullptr;
  // The pods that were preempted, in order.
  std::vector<PodPtr> victims;
  // For each workload that has been reported on: what would get its first pod
  // left over a node.
  std::vector<std::vector<Fix>> fixes;
};

// One of the pods that a controller wants.
struct Replica {
  // Whether it has a pod that is up. A pod that gets a node is taken to become
  // ready.
  bool ready() const { return placement || (old && IsReady(*old)); }
  static bool IsReady(const Pod& pod) { return !pod.pending && !pod.unready; }

  // Its place among the replicas, and the name of a pod that is created for it.
  int index = 0;
  std::string name;
  // A daemon's.
  Symbol node;
  // A StatefulSet's or DaemonSet's pod of an earlier template, which has this
  // place.
  PodPtr old;
  // Null until it is created.
  PodPtr pod;
  std::optional<Placement> placement;
  // What keeps it from being created or scheduled, as sentences.
  std::vector<std::string> obstacles;
};

// The pods of one workload, while its controller works on them. A copy, with a
// Savepoint, can try something else.
class Replicas {
 public:
  // Hears of a pod just before it is placed.
  using Listener = std::function<void(const Replica&)>;

  // Both must outlive this.
  Replicas(const PodMaker& maker, Simulation& simulation, Caveats caveats)
      : caveats(std::move(caveats)), maker_(&maker), simulation_(&simulation) {}

  // The first `count` replicas get their pods from `maker`, which must outlive
  // this.
  void MakeFirstWith(int count, const PodMaker& maker) {
    first_count_ = count;
    first_maker_ = &maker;
  }
  // Takes a pod of the cluster for `replica`.
  void Adopt(Replica& replica, PodPtr pod);
  // False if the pod is refused, or the question has stopped.
  bool Create(Replica& replica);
  // Deletes the pod, and makes the pointer null.
  void Delete(PodPtr& pod);
  // Tries the pods that have no node. True if any found one.
  bool Schedule(Fallback fallback, const Listener& listener);
  // Notices the pods that other workloads have preempted.
  void ForgetVictims();

  const Backlog& backlog() const { return backlog_; }
  int placed() const { return placed_; }
  // How many pods of earlier templates are left.
  int CountOld() const;

  std::vector<Replica> all;
  // Pods that are to go, and have no place among `all`.
  std::vector<PodPtr> surplus;
  Caveats caveats;

 private:
  void Enqueue(Replica& replica);

  const PodMaker* maker_;
  const PodMaker* first_maker_ = nullptr;
  int first_count_ = 0;
  Simulation* simulation_;
  // The replicas that have a pod, no obstacle and no node.
  Backlog backlog_;
  // Those of any new pod, found for the first.
  std::optional<std::vector<std::string>> obstacles_;
  // By a pod's spec: the same as its scheduler sees it.
  absl::flat_hash_map<Interned<PodSpec>, Interned<PodSpec>> as_scheduled_;
  int placed_ = 0;
  size_t victims_seen_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_REPLICAS_H_
