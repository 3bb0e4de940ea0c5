// Which pods are left where they are, whatever could be gained by evicting
// them.

#ifndef LODESTONE_ENGINE_MOVES_PROTECTIONS_H_
#define LODESTONE_ENGINE_MOVES_PROTECTIONS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "model/node.h"
#include "model/pod.h"

namespace lodestone {

// Why nothing evicts any pod of this node by choice, as a clause. Empty if
// there is no reason.
std::string WhyUndrainable(const Node& node);

// Which of a pod's local data may be lost.
enum class MayLose : uint8_t { kNothing, kEmptyDirs, kAll };

// Why nothing evicts this running pod by choice, as a clause: it would not come
// back, would lose something, or has asked to be left. Empty if there is no
// reason.
std::string WhyUnevictable(const View& view, const Pod& pod,
                           MayLose may_lose = MayLose::kNothing);

// Why evicting `pod` would not get `replacement` to a scheduler, as a clause.
// Empty if it would.
std::string WhyNotReplaced(const ObjectStore& objects, const Pod& pod,
                           const Replacement& replacement);

// A Deployment, or else a pod's controller.
struct WorkloadId {
  static WorkloadId Of(const ObjectStore& objects, const Pod& pod);

  bool operator==(const WorkloadId&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const WorkloadId& id) {
    return H::combine(std::move(hash), id.ns, id.kind, id.name);
  }

  Symbol ns;
  Symbol kind;
  Symbol name;
};

// How each workload's replicas stand. Moves do not change that, since each
// replacement is waited for.
class Workloads {
 public:
  // `view` must outlive this.
  explicit Workloads(const View& view);

  // Why a move may not take this running pod, as a clause. Empty if it may.
  std::string WhyUnmovable(const Pod& pod) const;

  // Whether the pod's workload has all the replicas that it wants, and each is
  // ready. `pod` may be gone.
  bool IsSettled(const Pod& pod) const;
  // Whether one of its replicas is on a node that is cordoned or unwell. A
  // drain or an outage is then about to move pods anyway, and what seems to
  // need mending may not.
  bool IsDisrupted(const Pod& pod) const { return ReplicasOf(pod).disrupted; }

 private:
  struct Replicas {
    int count = 0;
    int ready = 0;
    // Of any one pod, and whether another's differs.
    Symbol revision;
    bool mixed = false;
    bool disrupted = false;
  };

  Replicas ReplicasOf(const Pod& pod) const;

  const View& view_;
  absl::flat_hash_map<WorkloadId, Replicas> replicas_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_PROTECTIONS_H_
