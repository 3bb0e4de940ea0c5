#include "insight/capacity/trials.h"

#include "base/status_macros.h"
#include "index/savepoint.h"

namespace lodestone {

Harm Harm::Of(const v1::SimulateResponse& response) {
  Harm harm{.doubts =
                response.findings_size() + response.drain_obstacles_size()};
  for (const auto& eviction : response.evictions()) {
    if (eviction.replaced() && eviction.new_node_name().empty())
      ++harm.stranded;
    if (!eviction.replaced() || eviction.cause() == Replacer::kPreemption)
      ++harm.sacrificed;
  }
  for (const auto& pod : response.pending()) {
    if (pod.node_name().empty()) ++harm.pending;
  }
  for (const auto& result : response.results())
    harm.unplaced += result.placements_size() - result.placed_count();
  for (const auto& outage : response.outages()) {
    for (const auto& loss : outage.losses()) {
      if (loss.replaced()) harm.stranded_by_outages += loss.pod_count();
    }
  }
  harm.doubts += response.not_judged_size();
  return harm;
}

bool Harm::LeavesMorePodsThan(const Harm& other) const {
  return stranded > other.stranded || pending > other.pending ||
         unplaced > other.unplaced ||
         stranded_by_outages > other.stranded_by_outages;
}

bool Harm::IsWorseThan(const Harm& other) const {
  return LeavesMorePodsThan(other) || sacrificed > other.sacrificed ||
         doubts > other.doubts;
}

absl::StatusOr<v1::SimulateResponse> Trials::Run(
    const Variation& variation,
    const std::function<absl::Status(const v1::SimulateResponse&)>& then) {
  View& view = simulator_.view();
  const int64_t before = view.ticks();
  const Savepoint tried(view.index());
  ASSIGN_OR_RETURN(v1::SimulateResponse response, simulator_.Run(variation));
  if (then) RETURN_IF_ERROR(then(response));
  work_ += 1 + view.ticks() - before +
           static_cast<int64_t>(view.nodes().size() +
                                view.index().counted_pods() / 10);
  return response;
}

}  // namespace lodestone
