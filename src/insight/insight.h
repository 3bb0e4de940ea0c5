// Answers to people's questions, for the command line, HTTP and gRPC alike.
//
// All are thread-safe and change no state. They fail with Unavailable until the
// extender is ready, InvalidArgument for a bad request (naming the field),
// NotFound for a pod or node that is not there, and ResourceExhausted for one
// that asks for too much work.

#ifndef LODESTONE_INSIGHT_INSIGHT_H_
#define LODESTONE_INSIGHT_INSIGHT_H_

#include "absl/status/statusor.h"
#include "extender/extender.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Holds the extender's lock for a few short turns.
absl::StatusOr<v1::ExplainResponse> ExplainPod(
    Extender& extender, const v1::ExplainRequest& request);

// These two hold the lock only to copy pointers, and then build an index of
// their own. That takes a large cluster's memory again, and they may run for
// seconds: call them one at a time, and not on a thread that verbs wait for.
absl::StatusOr<v1::SimulateResponse> Simulate(
    Extender& extender, const v1::SimulateRequest& request);
absl::StatusOr<v1::AuditResponse> Audit(Extender& extender,
                                        const v1::AuditRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_INSIGHT_H_
