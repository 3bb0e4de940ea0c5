#ifndef LODESTONE_ENGINE_GANGS_GANG_H_
#define LODESTONE_ENGINE_GANGS_GANG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/stand_in.h"
#include "index/index.h"

namespace lodestone {

// The PodGroup that the pod names. Null if there is none, or its gang is in the
// rules annotation.
const PodGroup* GroupOfGang(const Index& index, const Pod& pod);

// How many pods the pod's gang must have. Nothing if its PodGroup is unknown.
std::optional<int> MinPodsOf(const Index& index, const Pod& pod);

// Whether enough members have nodes. The others are then placed one at a time,
// like any pod.
bool IsWhole(const Index& index, const Pod& pod);

// The members of one gang that want nodes, and how many of them must get one
// together.
struct Gang {
  // `waiting` is not empty, and holds no pod that has a node.
  static Gang Of(const Index& index, std::vector<PodPtr> waiting);

  const Pod& first() const { return *waiting.front(); }
  // Whether nodes for these members make it whole.
  bool IsEnough(const std::vector<const Pod*>& members) const;

  // The hardest to place come first, and those that are alike stand together.
  std::vector<PodPtr> waiting;
  int needed = 0;
  // Some member has a node already. The gang then waits for no further member
  // to be created, as those may have finished.
  bool started = false;
  // The lowest of its members'.
  int32_t priority = 0;
  Symbol required_key;
  Symbol preferred_key;
  // By which members require each other in their affinity.
  Symbol affinity_key;
  // These two count only until the gang has started.
  std::map<Symbol, int32_t> min_by_task;
  Resources min_resources;

  enum class Obstacle : uint8_t { kNone, kTooFewMembers, kInvalid, kNotJudged };
  // Unless it is kNone, the gang cannot be planned, and `why` says so in words.
  Obstacle obstacle = Obstacle::kNone;
  std::string why;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_GANG_H_
