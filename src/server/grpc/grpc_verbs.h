// The scheduler's verbs on typed messages: what webhooks.h does for JSON.

#ifndef LODESTONE_SERVER_GRPC_GRPC_VERBS_H_
#define LODESTONE_SERVER_GRPC_GRPC_VERBS_H_

#include "absl/status/statusor.h"
#include "extender/extender.h"
#include "lodestone/v1/service.pb.h"

namespace lodestone {

absl::StatusOr<v1::FilterResponse> CallFilter(Extender& extender,
                                              const v1::FilterRequest& request);
absl::StatusOr<v1::PrioritizeResponse> CallPrioritize(
    Extender& extender, const v1::PrioritizeRequest& request);
absl::StatusOr<v1::PreemptResponse> CallPreempt(
    Extender& extender, const v1::PreemptRequest& request);
// Calls `done` exactly once, on any thread.
void CallBind(Extender& extender, const v1::BindRequest& request,
              const Cluster::Done& done);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_GRPC_GRPC_VERBS_H_
