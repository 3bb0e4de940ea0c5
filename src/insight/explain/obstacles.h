#ifndef LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_
#define LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_

#include <string>
#include <vector>

#include "engine/view.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// What keeps `pod` from starting whichever nodes it fits, as sentences:
// scheduling gates, a scheduler that is not at work, or a nodeName that leaves
// its claims unbound. What is only in doubt goes into `caveats`.
std::vector<std::string> ObstaclesOf(View& view, const Pod& pod,
                                     Caveats& caveats);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_
