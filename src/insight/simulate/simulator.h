#ifndef LODESTONE_INSIGHT_SIMULATE_SIMULATOR_H_
#define LODESTONE_INSIGHT_SIMULATE_SIMULATOR_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/view.h"
#include "insight/advice/fix.h"
#include "insight/capacity/node_supply.h"
#include "insight/simulate/applied_objects.h"
#include "insight/simulate/replacer.h"
#include "insight/simulate/replicas.h"
#include "k8s/cluster.pb.h"
#include "kube/helm.h"
#include "lodestone/v1/insight.pb.h"
#include "rules/framework/reason.h"
#include "workloads/blueprint.h"

namespace lodestone {

// How one run differs from what the request asks.
struct Variation {
  // Its nodes are added after the what-ifs, and it may add more for a pod that
  // fits nowhere.
  NodeSupply* supply = nullptr;
  // The cluster's pending pods get the new nodes first.
  bool pending_first = false;
  // Fixes are looked for where an outage leaves pods without a node.
  bool advises = false;
  // Nodes that are drained in this order after the request's own drains, and
  // then deleted.
  std::vector<std::string> removals;
  // Sees the cluster after the what-ifs, before any pod is evicted.
  std::function<absl::Status()> before_evictions;

  // A fix for the workload at that place in the request. The response then says
  // only how many pods of each workload are placed.
  const Fix* fix = nullptr;
  size_t fixed_workload = 0;
};

// Runs one request, as often as a search needs.
class Simulator {
 public:
  // Applies the request's other objects to `view`. Both must outlive the
  // result.
  static absl::StatusOr<Simulator> Prepare(View& view,
                                           const v1::SimulateRequest& request);

  View& view() { return view_; }
  const v1::SimulateRequest& request() const { return request_; }
  const std::vector<Blueprint>& blueprints() const { return blueprints_; }

  // Leaves the view as the cluster would end up, without the outages of
  // `fail_each`. That must be undone before the next run.
  absl::StatusOr<v1::SimulateResponse> Run(const Variation& variation = {});

  // Those of the latest run that tried none, as in Simulation.
  const std::vector<std::vector<Fix>>& fixes() const { return fixes_; }

 private:
  Simulator(View& view, const v1::SimulateRequest& request)
      : view_(view), request_(request) {}

  absl::Status Disrupt(const Variation& variation, Replacer& replacer);
  absl::Status NoteViolationsBefore();
  absl::Status ReportNewViolations(v1::SimulateResponse& response);
  void PlacePending(Replacer& replacer);
  // Leaves the view with the applied objects that exist in that phase of a Helm
  // release, and says which are missing.
  std::vector<std::string> EnterPhase(HelmPhase phase, Caveats& about_claims);
  absl::Status RollOut(const Variation& variation,
                       const std::vector<Symbol>& keys, Replacer& replacer);
  absl::Status RollOutTogether(std::span<const Blueprint> blueprints,
                               const Variation& variation,
                               const std::vector<Symbol>& keys,
                               const Caveats& about_claims,
                               Simulation& simulation, Replacer& replacer);

  View& view_;
  const v1::SimulateRequest& request_;
  std::vector<Blueprint> blueprints_;
  AppliedObjects applied_;
  bool is_upgrade_ = false;
  // What scaling the workloads has to say.
  Caveats about_scaling_;
  std::vector<std::string> scalings_;
  std::vector<std::vector<Fix>> fixes_;
  // The cluster's pods and the rules that they break, before any what-if. They
  // are found once.
  std::optional<std::vector<PodPtr>> pods_before_;
  absl::flat_hash_set<std::pair<const Pod*, Reason>> broken_before_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_SIMULATOR_H_
