// What is to be done next for a pod, or a gang. The own loop carries a plan
// out, and questions ask for the same one.

#ifndef LODESTONE_ENGINE_PLAN_H_
#define LODESTONE_ENGINE_PLAN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "engine/decider.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/planner.h"
#include "engine/victims.h"

namespace lodestone {

// It names nodes and owns its pods, so it holds on any index of the cluster.
struct Plan {
  enum class Action : uint8_t {
    kNothing,
    // Each pod takes its node now.
    kPlace,
    // Each keeps its nomination. The victims are those that are seen leaving.
    kAwaitVictims,
    // Each is nominated to its node, and the victims are evicted.
    kEvict,
    // A gang's nodes are held. The victims are to go by themselves.
    kGather,
  };
  struct Assignment {
    PodPtr pod;
    Symbol node;
    std::vector<PodPtr> victims;
  };

  std::vector<PodPtr> Victims() const;

  Action action = Action::kNothing;
  // In an order in which each passes every rule.
  std::vector<Assignment> assignments;
  std::vector<Reason> unjudged;
  // Why a gang is not placed now, unless it has an obstacle.
  std::optional<GangShortfall> shortfall;
};

struct PlanOptions {
  IfUnjudged if_unjudged = IfUnjudged::kReject;
  bool may_evict = true;
  // In place of what the pod's status says. For a gang, the nodes are always
  // its members' own.
  std::optional<Nomination> nomination;

  // For a pod: the only nodes that it may take.
  std::optional<NodeSet> nodes;

  // For a gang: whether it may hold room, a member of the gang whose held room
  // it may take, and the UIDs of pods that it may not wait for.
  bool may_gather = false;
  PodPtr outranked;
  absl::flat_hash_set<std::string> staying;
};

// Neither changes anything. If the index runs out of time, the plan is not to
// be used.

// The first that will do of: the pod's nominated node, a node kept for it, the
// best node, victims that are still leaving, and a new eviction.
Plan PlanPod(const Decider& decide, const PodPtr& pod,
             const PlanOptions& options = {});
// The same for a whole gang, which may in the end hold room.
Plan PlanGang(const Decider& decide, const Gang& gang,
              const PlanOptions& options = {});

// Checks a plan that was made on an earlier state of the cluster, at far less
// cost than planning. A pod whose node has filled since gets another. `gang` is
// null for one pod. False if the plan cannot be carried out.
bool ConfirmPlan(const Decider& decide, const Gang* gang,
                 const PlanOptions& options, Plan& plan);

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_PLAN_H_
