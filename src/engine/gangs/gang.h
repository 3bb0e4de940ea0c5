#ifndef LODESTONE_ENGINE_GANGS_GANG_H_
#define LODESTONE_ENGINE_GANGS_GANG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/options.h"
#include "engine/stand_in.h"
#include "index/index.h"

namespace lodestone {

// The PodGroup that the pod names. Null if there is none, or its gang is in the
// rules annotation.
const PodGroup* GroupOfGang(const Index& index, const Pod& pod);

// How many pods the pod's gang must have. Nothing if its PodGroup is unknown.
std::optional<int> MinPodsOf(const Index& index, const Pod& pod);

// Those of another controller may be of an earlier run under the same name, so
// they count only once the pod's own controller has had a pod end.
int MembersSucceeded(const Index& index, const Pod& pod);
// How many more members need nodes before the gang is whole. Those that have
// succeeded count. It is below zero for a gang with members to spare, and one
// if the size is unknown.
int MembersLacking(const Index& index, const Pod& pod);
// The other members of a whole gang are placed one at a time, like any pod.
inline bool IsWhole(const Index& index, const Pod& pod) {
  return MembersLacking(index, pod) <= 0;
}
inline bool WaitsWithGang(const Index& index, const EngineOptions& options,
                          const Pod& pod) {
  return options.KeepsGangOf(*pod.spec) && !IsWhole(index, pod);
}
// Of two waiting gangs, the lower may hold room: by priority, then one that has
// started, and then by age.
using GangRank = std::tuple<int64_t, bool, int64_t>;
GangRank RankOfGang(const Index& index, const Pod& member);
// The gangs that are whole now, and would not be without `victims`, each with
// the number of its members that have nodes.
std::map<GangId, int> GangsBrokenBy(const Index& index,
                                    const std::vector<const Pod*>& victims);

// The members of one gang that want nodes, and how many of them must get one
// together.
struct Gang {
  // `waiting` is not empty, and holds no pod that has a node.
  static Gang Of(const Index& index, std::vector<PodPtr> waiting);

  const Pod& first() const { return *waiting.front(); }
  // Whether the member may go outside the domain that the planner picks.
  bool MayLeaveDomain(const Pod& member) const {
    return !required_key().empty() && member.spec->gang.pod_set() != pod_set;
  }
  const Symbol& required_key() const { return pod_set.first; }
  // Whether nodes for these members make it whole.
  bool IsEnough(const std::vector<const Pod*>& members) const;

  // The hardest to place come first, and those that are alike stand together.
  std::vector<PodPtr> waiting;
  int needed = 0;
  // Some member has a node already, or has succeeded. The gang then waits for
  // no further member to be created.
  bool started = false;
  // The lowest of its members'.
  int32_t priority = 0;
  // Whether they all may.
  bool may_preempt = true;
  // The largest of those that require a key. The planner picks its domain, and
  // the others find theirs beside it.
  PodSet pod_set;
  Symbol preferred_key;
  // By which members require each other in their affinity.
  Symbol affinity_key;
  // These two count only until the gang has started.
  std::map<Symbol, int32_t> min_by_task;
  Resources min_resources;

  enum class Obstacle : uint8_t { kNone, kTooFewMembers, kNotJudged };
  // Unless it is kNone, the gang cannot be planned, and `why` says so in words.
  Obstacle obstacle = Obstacle::kNone;
  std::string why;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_GANG_H_
