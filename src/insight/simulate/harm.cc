#include "insight/simulate/harm.h"

#include <algorithm>
#include <string>

#include "insight/outcome.h"
#include "insight/simulate/replacer.h"

namespace lodestone {

Harm Harm::Of(const v1::SimulateResponse& response) {
  Harm harm{.violations = response.findings_size(),
            .drain_obstacles = response.drain_obstacles_size(),
            .not_judged = response.not_judged_size()};
  // A stuck replacement has pods yet to evict, however well the rest fare.
  harm.is_stuck = !response.replacement().stuck_node().empty();
  for (const auto& eviction : response.evictions()) {
    const std::string& cause = eviction.cause();
    if (IsStranded(eviction)) ++harm.stranded;
    if (!eviction.replaced() &&
        (cause == Replacer::kDrain || cause == Replacer::kReplace ||
         cause == Replacer::kOutage))
      ++harm.lost;
    if (!eviction.replaced() || cause == Replacer::kPreemption)
      ++harm.preempted_or_ended;
  }
  for (const auto& pod : response.pending()) {
    if (pod.node_name().empty()) ++harm.pending;
  }
  for (const auto& result : response.results()) {
    if (OutcomeNamed(result.outcome()) != Outcome::kNotJudged) {
      const int unplaced = result.placements_size() - result.placed_count();
      harm.unplaced += unplaced;
      harm.both += std::min(unplaced, result.stranded_count());
    }
    harm.not_judged += result.not_judged_size();
  }
  for (const auto& outage : response.outages()) {
    for (const auto& loss : outage.losses()) {
      if (!loss.not_judged())
        (loss.replaced() ? harm.stranded_by_outages : harm.lost_to_outages) +=
            loss.pod_count();
    }
  }
  return harm;
}

bool Harm::LeavesMorePodsThan(const Harm& other) const {
  return (is_stuck && !other.is_stuck) || stranded > other.stranded ||
         pending > other.pending || unplaced > other.unplaced ||
         stranded_by_outages > other.stranded_by_outages;
}

bool Harm::IsWorseThan(const Harm& other) const {
  return LeavesMorePodsThan(other) ||
         preempted_or_ended > other.preempted_or_ended ||
         violations > other.violations ||
         drain_obstacles > other.drain_obstacles;
}

}  // namespace lodestone
