// Finds the pods and workloads of a cluster that are not on their way.

#ifndef LODESTONE_INSIGHT_EXPLAIN_STUCK_H_
#define LODESTONE_INSIGHT_EXPLAIN_STUCK_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"

namespace lodestone {

struct StuckPod {
  PodPtr pod;
  // As in StartVerdict.
  absl::string_view hold;
};

// The pods of `ns`, or of every namespace, that are `wanted`, have a node and
// are stuck, by name. One that was refused is left out once its controller has
// got over that.
std::vector<StuckPod> FindStuckPods(const View& view, const Symbol& ns,
                                    absl::FunctionRef<bool(const Pod&)> wanted);

// Fills in the response's `pending` and `short_of_pods`, and returns the first
// of those pods. It is null if there is none.
absl::StatusOr<PodPtr> ListPods(const View& view,
                                const v1::ExplainRequest& request,
                                v1::ExplainResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_STUCK_H_
