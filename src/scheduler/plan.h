#ifndef LODESTONE_SCHEDULER_PLAN_H_
#define LODESTONE_SCHEDULER_PLAN_H_

#include <optional>

#include "engine/transaction.h"
#include "engine/victims.h"
#include "scheduler/pod_queue.h"

namespace lodestone {

// What is to be done for a pod. At most one of these is set.
struct Plan {
  std::optional<NodeId> node;
  std::optional<Eviction> eviction;
  // The pod keeps its nomination, as victims are still leaving.
  bool awaits_victims = false;
};

// Whether the pod is nominated to a node that its victims have yet to leave.
bool AwaitsVictims(const QueuedPod& entry, const Transaction& transaction);

// Judges every node, and changes nothing. No node is planned on which anything
// is unjudged. `decision` is for the entry's pod.
Plan PlanFor(const QueuedPod& entry, Decision& decision,
             const Transaction& transaction);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_PLAN_H_
