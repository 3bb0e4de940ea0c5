// The workloads that a request scales.

#ifndef LODESTONE_INSIGHT_SIMULATE_SCALING_H_
#define LODESTONE_INSIGHT_SIMULATE_SCALING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {

// Carries out `scale_to_max` and `scales` on `blueprints`, and adds to them the
// cluster's workloads that are scaled. `changes` gets a sentence for each flag.
absl::Status ScaleWorkloads(const View& view,
                            const v1::SimulateRequest& request,
                            std::vector<Blueprint>& blueprints,
                            Caveats& caveats,
                            std::vector<std::string>& changes);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_SCALING_H_
