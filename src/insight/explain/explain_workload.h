#ifndef LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_WORKLOAD_H_
#define LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_WORKLOAD_H_

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Answers a request that has a `manifest`.
absl::StatusOr<v1::ExplainResponse> ExplainWorkload(
    View& view, const v1::ExplainRequest& request);

// For the answer about a pending pod: if its `controller` is in a rollout that
// another setting would finish, says so.
void AddRollout(View& view, v1::ExplainResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_WORKLOAD_H_
