#include "absl/status/statusor.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "insight/capacity/searches.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/simulate/harm.h"
#include "insight/simulate/simulator.h"

namespace lodestone {
namespace {

absl::StatusOr<v1::SimulateResponse> RunOrSearch(
    View& view, const v1::SimulateRequest& request) {
  if (!request.grow().empty() && !request.shrink().empty())
    return Invalid("give either grow or shrink, not both");
  ASSIGN_OR_RETURN(Simulator simulator, Simulator::Prepare(view, request));
  if (!request.grow().empty()) return FindNodesToAdd(simulator);
  if (!request.shrink().empty()) return FindNodesToRemove(simulator);
  return simulator.Run();
}

void WriteOverallVerdict(const v1::SimulateRequest& request,
                         v1::SimulateResponse& response) {
  Harm harm = Harm::Of(response);
  // Only `grow` is asked to find room for the pods that were pending already.
  if (request.grow().empty()) harm.pending = 0;
  response.set_pods_without_node(harm.PodsWithoutNode());
  AddVerdict(Verdict::kPass, response);
  if (harm.not_judged > 0 || harm.drain_obstacles > 0 || harm.lost > 0 ||
      !harm.OutagesLoseNothing())
    AddVerdict(Verdict::kWarn, response);
  if (harm.PodsWithoutNode() > 0 || harm.violations > 0)
    AddVerdict(Verdict::kFail, response);
  for (v1::ExplainResponse& explanation : *response.mutable_explanations())
    AddVerdict(VerdictOf(OutcomeNamed(explanation.outcome())), explanation);
}

}  // namespace

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(v1::SimulateResponse response, RunOrSearch(view, request));
  WriteOverallVerdict(request, response);
  return response;
}

}  // namespace lodestone
