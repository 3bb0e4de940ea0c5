#ifndef LODESTONE_ENGINE_GANGS_PLANNER_H_
#define LODESTONE_ENGINE_GANGS_PLANNER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "engine/gangs/domains.h"
#include "engine/gangs/room.h"
#include "engine/gangs/trial.h"

namespace lodestone {

// Why a gang does not fit as the cluster stands.
struct GangShortfall {
  // Such as "rack r2 takes 3 of 4; node x lacks 1 nvidia.com/gpu, held by pod
  // ml/y". With `discreet`, it names no pod of another namespace.
  std::string ToString(bool discreet) const;

  // The domain that comes closest, and how many members it takes.
  std::string domain;
  int taken = 0;
  int needed = 0;
  // The first member that is left over there.
  PodPtr member;
  // It would have a node, but for something that cannot be judged.
  bool is_unjudged = false;
  // What is in its way.
  std::string cause;
  // If that is a lack on one node: a pod that holds what is lacking, and how
  // many others do.
  PodPtr holder;
  int other_holders = 0;
  // Every reason that the member fails for there.
  std::vector<Reason> reasons;
};

// How many members one domain takes as the cluster stands.
struct DomainShare {
  Symbol key;
  Symbol value;
  int taken = 0;
  // Whether those members make the gang whole.
  bool is_enough = false;
};

// Takes away the holds that `gang` may disregard: its own, those of less
// important pods, and those of the gang of `outranked`, which may be null. Call
// it under a savepoint.
void DisregardHolds(Index& index, const Gang& gang, const Pod* outranked);

// Finds nodes for a whole gang. While this lives, the index is as
// DisregardHolds() leaves it. A plan is always enough to make the gang whole.
class GangPlanner {
 public:
  // `gang` has no obstacle, and must outlive this.
  GangPlanner(const Decider& decide, const Gang& gang, IfUnjudged if_unjudged,
              const Pod* outranked = nullptr);

  // With no eviction. It has every member if it can, in the fullest domain of
  // the narrowest level that will do.
  std::optional<GangPlan> Fit();

  // Evicts less important pods. It breaks as few budgets, then other gangs, and
  // then pods as it can find a way to.
  std::optional<GangPlan> Preempt();

  // The places that are nearest to being free, to be held until their pods go.
  // It counts only on pods that are leaving, will finish or can be preempted,
  // and on none with a UID in `staying`.
  std::optional<GangPlan> Gather(
      const absl::flat_hash_set<std::string>& staying);

  GangShortfall Explain();

  // For each domain of the narrowest level. It goes back on no choice, so Fit()
  // may do better.
  std::vector<DomainShare> Survey();

 private:
  // The nodes that the members were held on, or nominated to, if they fit there
  // now.
  std::optional<GangPlan> FitAsBefore();
  // At least `wanted` members, in the first of `domains` that takes so many.
  std::optional<GangPlan> FitIn(const std::vector<const GangDomain*>& domains,
                                int wanted);
  // Goes back on earlier choices, for a bounded number of steps. `tried` failed
  // for members like this one.
  bool Search(const NodeSet& domain, absl::Span<const PodPtr> members,
              int wanted, NodeSet tried, GangPlan& plan);

  // The domains that could take the gang without the removable pods, those that
  // lack least by `cost` first.
  std::vector<const GangDomain*> Cheapest(const Room& room,
                                          float Room::Places::*cost) const;
  std::optional<GangPlan> PreemptIn(const GangDomain& domain, const Room& room,
                                    const Removable& removable);
  // Nothing unless each member fits with all the victims gone.
  std::optional<GangPlan> Verify(const GangPlan& plan,
                                 const GangDomain& domain);

  const Decider decide_;
  Index& index_;
  const Gang& gang_;
  const IfUnjudged if_unjudged_;
  const Savepoint savepoint_;
  std::vector<std::vector<GangDomain>> levels_;
  absl::flat_hash_map<const Pod*, NodeId> earlier_;
  int steps_left_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_PLANNER_H_
