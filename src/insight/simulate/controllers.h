#ifndef LODESTONE_INSIGHT_SIMULATE_CONTROLLERS_H_
#define LODESTONE_INSIGHT_SIMULATE_CONTROLLERS_H_

#include <cstddef>
#include <vector>

#include "insight/simulate/replicas.h"
#include "model/kind.h"
#include "model/object.h"
#include "workloads/blueprint.h"

namespace lodestone {

// Creates or deletes the pods that the controller of `kind` would next, and
// says whether there were any. The scheduler has its turn between two steps.
bool StepController(Kind kind, const Strategy& strategy, Replicas& replicas);

// Puts first the pods that a ReplicaSet deletes first: the pending, the
// unready, those that share a node with more of `siblings`, and the young.
void SortForDeletion(std::vector<PodPtr>& pods, size_t count,
                     const std::vector<Replica>& siblings);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_CONTROLLERS_H_
