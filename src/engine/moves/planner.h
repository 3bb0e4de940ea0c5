#ifndef LODESTONE_ENGINE_MOVES_PLANNER_H_
#define LODESTONE_ENGINE_MOVES_PLANNER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "engine/moves/protections.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "model/pod.h"

namespace lodestone {

struct Move {
  // On the node that it leaves.
  PodPtr pod;
  Symbol to;
  // The names of the rules that it mends.
  std::vector<absl::string_view> rules;
  // As in Replacement.
  absl::string_view assumption;
};

struct MovePlan {
  // A pod that still breaks a required rule.
  struct Unmended {
    PodPtr pod;
    std::vector<absl::string_view> rules;
    // A clause.
    std::string why;
  };

  // Each counts on the earlier ones having been made.
  std::vector<Move> moves;
  // By namespace and name. It is whole only if the plan was not cut short.
  std::vector<Unmended> unmended;
};

struct MoveOptions {
  // Which running pods may be moved.
  std::function<bool(const Pod&)> wanted = [](const Pod&) { return true; };
  // Is asked about each of those whose place falls short of its rules, and says
  // whether to move it yet.
  std::function<bool(const Pod&)> is_due = [](const Pod&) { return true; };
  // No pod is moved to these.
  NodeSet avoided;
  size_t max_moves = SIZE_MAX;
};

// Makes the moves in `view`, which it uses up, and returns them.
//
// Each move takes a pod to a node where its replacement passes every rule, and
// makes no other pod break a required rule. So it lowers the number of pods
// that break a required rule; or else it must leave that alone, and lower the
// sum of all pods' shortfalls. That pair cannot fall for ever, so planning
// ends, and it ends only when no move is left.
absl::StatusOr<MovePlan> PlanMoves(View& view, const Workloads& workloads,
                                   const MoveOptions& options = {});

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_PLANNER_H_
