#ifndef LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_POD_H_
#define LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_POD_H_

#include "absl/status/status.h"
#include "engine/view.h"
#include "insight/explain/verdict.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// Fills in `response` for a pod as the API server holds it. One that runs is
// judged as if it were pending.
absl::Status ExplainStoredPod(View& view, Pod pod,
                              const v1::ExplainRequest& how, Caveats& caveats,
                              v1::ExplainResponse& response,
                              const Context& context);

// The same with what other components say, and with the answer's verdict.
absl::Status ExplainClusterPod(View& view, const Pod& pod,
                               const v1::ExplainRequest& how,
                               v1::ExplainResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_EXPLAIN_POD_H_
