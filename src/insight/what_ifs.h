#ifndef LODESTONE_INSIGHT_WHAT_IFS_H_
#define LODESTONE_INSIGHT_WHAT_IFS_H_

#include "absl/status/status.h"
#include "insight/sandbox.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Changes the sandbox's nodes as `request` asks, evicts the pods that must go,
// and places their replacements. Fills in the response's changes, evictions,
// findings and notes.
absl::Status ApplyWhatIfs(const v1::SimulateRequest& request, Sandbox& sandbox,
                          v1::SimulateResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_WHAT_IFS_H_
