// Searches for a number of nodes. Each answers with the simulation of what it
// found, so nothing is claimed that was not run.

#ifndef LODESTONE_INSIGHT_CAPACITY_SEARCHES_H_
#define LODESTONE_INSIGHT_CAPACITY_SEARCHES_H_

#include "absl/status/statusor.h"
#include "insight/simulate/simulator.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// For a request with `grow`.
absl::StatusOr<v1::SimulateResponse> FindNodesToAdd(Simulator& simulator);

// For a request with `shrink`.
absl::StatusOr<v1::SimulateResponse> FindNodesToRemove(Simulator& simulator);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_SEARCHES_H_
