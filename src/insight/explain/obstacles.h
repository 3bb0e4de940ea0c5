#ifndef LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_
#define LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_

#include <string>
#include <vector>

#include "engine/view.h"
#include "insight/remarks.h"
#include "model/pod.h"

namespace lodestone {

// What keeps `pod` from starting whichever nodes it fits, as sentences:
// scheduling gates, a scheduler that is not at work, or a nodeName that leaves
// its claims unbound. What is only in doubt goes into `remarks`.
std::vector<std::string> ObstaclesOf(View& view, const Pod& pod,
                                     Remarks& remarks);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_OBSTACLES_H_
