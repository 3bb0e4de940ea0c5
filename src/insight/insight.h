// Answers to people's questions, for the command line, HTTP and gRPC alike.
//
// Each uses up its view. They fail with InvalidArgument for a bad request
// (naming the field), NotFound for a pod or node that is not there,
// ResourceExhausted for too much work, and Cancelled once the asker has left.

#ifndef LODESTONE_INSIGHT_INSIGHT_H_
#define LODESTONE_INSIGHT_INSIGHT_H_

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

absl::StatusOr<v1::ExplainResponse> ExplainPod(
    View& view, const v1::ExplainRequest& request);

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request);

absl::StatusOr<v1::AuditResponse> Audit(View& view,
                                        const v1::AuditRequest& request);

absl::StatusOr<v1::RebalanceResponse> Rebalance(
    View& view, const v1::RebalanceRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_INSIGHT_H_
