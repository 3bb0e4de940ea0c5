#include "absl/status/statusor.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "insight/capacity/searches.h"
#include "insight/insight.h"
#include "insight/simulate/simulator.h"

namespace lodestone {

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request) {
  if (!request.grow().empty() && !request.shrink().empty())
    return Invalid("give either grow or shrink, not both");
  ASSIGN_OR_RETURN(Simulator simulator, Simulator::Prepare(view, request));
  if (!request.grow().empty()) return FindNodesToAdd(simulator);
  if (!request.shrink().empty()) return FindNodesToRemove(simulator);
  return simulator.Run();
}

}  // namespace lodestone
