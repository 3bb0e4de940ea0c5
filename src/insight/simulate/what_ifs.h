#ifndef LODESTONE_INSIGHT_SIMULATE_WHAT_IFS_H_
#define LODESTONE_INSIGHT_SIMULATE_WHAT_IFS_H_

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "insight/simulate/evictions.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Adds, labels, taints and cordons the view's nodes as `request` asks, and says
// so in the response's changes. No pod is evicted yet.
absl::StatusOr<Disruption> ApplyWhatIfs(const v1::SimulateRequest& request,
                                        View& view,
                                        v1::SimulateResponse& response);

// The same for the request's failures, which come last.
absl::StatusOr<NodeSet> ApplyFailures(const v1::SimulateRequest& request,
                                      View& view,
                                      v1::SimulateResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_WHAT_IFS_H_
