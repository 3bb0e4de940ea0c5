#ifndef LODESTONE_INSIGHT_EVICTIONS_H_
#define LODESTONE_INSIGHT_EVICTIONS_H_

#include <vector>

#include "absl/status/status.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "insight/remarks.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

struct Disruption {
  NodeSet drained;
  // The nodes that were given a NoExecute taint.
  NodeSet tainted;
};

// Takes away the pods that `disruption` evicts, and places what their
// controllers would make instead. Fills in the response's evictions and notes.
absl::Status Evict(const Disruption& disruption, View& view, Remarks& remarks,
                   v1::SimulateResponse& response);

// The same for pods that were preempted, and are gone already.
absl::Status ReplaceVictims(const std::vector<PodPtr>& victims, View& view,
                            Remarks& remarks, v1::SimulateResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EVICTIONS_H_
