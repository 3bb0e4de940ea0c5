#ifndef LODESTONE_INSIGHT_WORKLOADS_POD_MAKER_H_
#define LODESTONE_INSIGHT_WORKLOADS_POD_MAKER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/remarks.h"
#include "insight/workloads/blueprint.h"
#include "insight/workloads/quotas.h"
#include "model/object.h"

namespace lodestone {

// What the workloads of one simulation share.
struct Simulation {
  View& view;
  Quotas quotas;
  // The pods that were preempted, in order.
  std::vector<PodPtr> victims;
};

// Creates the pods of one workload, as its controller and the API server would.
class PodMaker {
 public:
  // `blueprint` must outlive this. `refusal`, unless empty, is why no pod can
  // be created although admission allows it.
  PodMaker(const Blueprint& blueprint, absl::string_view revision,
           absl::string_view refusal, Simulation& simulation, Remarks& remarks);

  // A pod as it would be, with nothing created or charged.
  PodPtr Sketch(int index) const;
  // The nodes on which a DaemonSet's controller wants a pod, by name.
  std::vector<Symbol> DaemonNodes(View& view) const;

  // Creates the claims of a pod, and charges it to the quotas. `node` is a
  // daemon's, and else empty. An error is why the pod is never created.
  absl::StatusOr<PodPtr> Create(int index, const std::string& name,
                                const Symbol& node, Simulation& simulation,
                                Remarks& remarks) const;

 private:
  k8s::Pod Message(int index, const std::string& name) const;
  absl::Status CreateClaims(k8s::Pod& pod, Simulation& simulation,
                            Remarks& remarks) const;

  const Blueprint& blueprint_;
  // What all its pods have in common, once they are admitted.
  k8s::Pod model_;
  absl::Status refusal_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_WORKLOADS_POD_MAKER_H_
