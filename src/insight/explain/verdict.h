#ifndef LODESTONE_INSIGHT_EXPLAIN_VERDICT_H_
#define LODESTONE_INSIGHT_EXPLAIN_VERDICT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/view.h"
#include "insight/advice/fix.h"
#include "insight/capacity/node_supply.h"
#include "insight/outcome.h"
#include "insight/placement.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// What an explanation has beside the pod and its nodes.
struct Context {
  // If the pod stands for a workload, its fixes also go here, for the caller to
  // try on the other pods.
  std::vector<Fix>* of_workload = nullptr;
  // Null if no autoscaler is to be reckoned with.
  NodeSupply* supply = nullptr;
};

// The outcome of a pod that gets this placement, if all is judged.
Outcome OutcomeOf(const Placement& placement);

// Adds the verdict that follows from the outcome, and from what `allow` waives.
void AddVerdictOfOutcome(const Caveats::Sentences& allow,
                         v1::ExplainResponse& response);

// Fills in `response` for `pod`, but for its notes and what is not judged,
// which go into `caveats`. Of `how`, only `node` and the fields that omit
// things are read.
absl::Status WriteVerdict(View& view, const Pod& pod, Candidates candidates,
                          const v1::ExplainRequest& how,
                          std::vector<std::string> obstacles, Caveats& caveats,
                          v1::ExplainResponse& response,
                          const Context& context);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_VERDICT_H_
