// Picks the pods to evict for another, as kube-scheduler's preemption does.

#ifndef LODESTONE_ENGINE_VICTIMS_H_
#define LODESTONE_ENGINE_VICTIMS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "engine/decision.h"
#include "index/node_set.h"
#include "model/pod.h"

namespace lodestone {

struct Eviction {
  NodeId node = 0;
  // Not empty. Most important first.
  std::vector<const Pod*> victims;
  // How many of them a disruption budget would protect.
  int64_t budget_violations = 0;
  // How many running gangs would no longer be whole.
  size_t broken_gangs = 0;
};

// Whether `a` does less harm: fewer violations, then a less important top
// victim, fewer broken gangs, a lower sum of priorities, fewer victims, and
// last a later start.
bool IsMilder(const Eviction& a, const Eviction& b);

// Those of `pods` whose eviction, in that order, would exceed a budget.
absl::flat_hash_set<const Pod*> OverBudget(const Index& index,
                                           const std::vector<const Pod*>& pods);

void SortByImportance(std::vector<const Pod*>& pods);

// Takes away every less important pod on `node`, then spares as many as can be:
// those under a budget first, and by importance, with the members of gangs
// before their equals. `doomed` are not spared. Nothing if that does not make
// room, or if no victim is needed.
std::optional<Eviction> FindVictims(Decision& decision, NodeId node,
                                    absl::Span<const Pod* const> doomed = {});

// The same among `lesser`, which count on the node and are spared in their own
// order.
std::optional<Eviction> FindVictimsAmong(
    Decision& decision, NodeId node, std::vector<const Pod*> lesser,
    absl::Span<const Pod* const> doomed = {});

// The mildest among `candidates`. It tries the nodes in the order of their
// bounds, until no other can do better, or it is out of time.
std::optional<Eviction> FindMildestEviction(Decision& decision,
                                            const NodeSet& candidates);

// The node that a pod has preempted for.
struct Nomination {
  // What the pod's status says.
  static Nomination Of(const Pod& pod) {
    return {pod.pending ? pod.pending->nominated_node : Symbol()};
  }

  bool operator==(const Nomination&) const = default;

  // Empty if there is none.
  Symbol node;
  // Its victims have been told to go, though the watch may not show it yet.
  bool has_evicted = false;
  // It may wait for the pods that other nodes are held for.
  bool is_patient = false;
};

// The less important pods that are terminating there by preemption.
std::vector<const Pod*> VictimsLeaving(const NodeState& node,
                                       const PodSpec& spec);
// The nominated node, while victims are still to leave it and their leaving can
// help.
std::optional<NodeId> AwaitedNode(Decision& decision,
                                  const Nomination& nomination);

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_VICTIMS_H_
