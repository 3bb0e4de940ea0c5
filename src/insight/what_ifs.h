#ifndef LODESTONE_INSIGHT_WHAT_IFS_H_
#define LODESTONE_INSIGHT_WHAT_IFS_H_

#include "absl/status/status.h"
#include "engine/view.h"
#include "insight/remarks.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Changes the view's nodes as `request` asks, evicts the pods that must go,
// and places their replacements. Fills in the response's changes, evictions,
// findings and notes.
absl::Status ApplyWhatIfs(const v1::SimulateRequest& request, View& view,
                          Remarks& remarks, v1::SimulateResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_WHAT_IFS_H_
