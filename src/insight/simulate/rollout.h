#ifndef LODESTONE_INSIGHT_SIMULATE_ROLLOUT_H_
#define LODESTONE_INSIGHT_SIMULATE_ROLLOUT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "insight/placement.h"
#include "insight/simulate/existing.h"
#include "insight/simulate/replicas.h"
#include "model/object.h"
#include "model/pod.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"
#include "workloads/pod_maker.h"

namespace lodestone {

// One workload on its way into a view, and the report of how far it gets.
class Rollout {
 public:
  // `pods` are those that it has now. With `explain`, one pod is explained as
  // that asks. `edit` changes the template, and may be null. All that is passed
  // by reference or pointer must outlive this.
  static absl::StatusOr<std::unique_ptr<Rollout>> Begin(
      const Blueprint& blueprint, std::vector<PodPtr> pods,
      Simulation& simulation, Caveats caveats,
      const v1::ExplainRequest* explain, const PodEdit& edit, int64_t max_pods);

  int64_t size() const { return std::ssize(replicas_.all); }
  int32_t priority() const { return maker_.priority(); }

  const Replicas& replicas() const { return replicas_; }

  // Runs the controller and the scheduler until neither has more to do. True if
  // either did anything.
  bool Advance(Fallback fallback);

  // `keys` are the topology keys to report.
  absl::Status Finish(const std::vector<Symbol>& keys, bool count_headroom,
                      v1::SimulateResponse& response);
  // Takes its pods out of the view, as if they had finished. Call it last.
  void EndPods();

 private:
  Rollout(const Blueprint& blueprint, const Existing& existing,
          Simulation& simulation, Caveats& caveats,
          const v1::ExplainRequest* explain);

  void AssignByName(const Existing& existing, const std::vector<PodPtr>& pods);
  void AssignInAnyOrder(const Existing& existing, std::vector<PodPtr> pods);
  bool IsCurrent(const Existing& existing, const Pod& pod) const;
  bool Run(const Strategy& strategy, Replicas& replicas, Fallback fallback,
           const Replicas::Listener& listener);
  // Runs `trial` on a copy of the replicas, and then undoes all that it did.
  void Try(absl::FunctionRef<void(Replicas&)> trial);

  // Also sets `fixes_`.
  absl::Status Explain(const Replica& replica, const v1::ExplainRequest& how,
                       v1::ExplainResponse& response);
  absl::Status ExplainLeftOver(v1::ExplainResponse& response);
  std::string FindSettingThatFinishes();
  absl::Status CountHeadroom(v1::SimulateResponse::Result& result);

  const Blueprint& blueprint_;
  Simulation& simulation_;
  const v1::ExplainRequest* const explain_;
  const bool may_be_unchanged_;
  // A StatefulSet as it was, which is how it makes the pods below its
  // partition.
  std::optional<Blueprint> earlier_;
  std::optional<PodMaker> earlier_maker_;
  PodMaker maker_;
  Replicas replicas_;
  Strategy strategy_;
  // Of the first pod to be placed, and the caveats about it.
  std::optional<v1::ExplainResponse> first_;
  Caveats about_pod_;
  std::vector<Fix> fixes_;
  absl::Status failure_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_ROLLOUT_H_
