#ifndef LODESTONE_INSIGHT_SIMULATE_REPLACER_H_
#define LODESTONE_INSIGHT_SIMULATE_REPLACER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "insight/capacity/node_supply.h"
#include "insight/placement.h"
#include "insight/simulate/backlog.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// Whether a controller makes another pod when this one leaves its node.
inline bool IsReplaced(const Pod& pod) {
  return !pod.spec->owner_name.empty() && !pod.spec->tied_to_node;
}

// Whether it is a fault that the pod's replacement has no node.
inline bool IsStranded(const v1::SimulateResponse::Eviction& eviction) {
  return eviction.replaced() && eviction.new_node_name().empty() &&
         !eviction.not_judged() && !eviction.is_expendable();
}

// Reports the pods that have left their nodes, and places their replacements.
class Replacer {
 public:
  using Eviction = v1::SimulateResponse::Eviction;

  // These are values of Eviction.cause.
  static constexpr absl::string_view kDrain = "drain";
  static constexpr absl::string_view kReplace = "replace";
  static constexpr absl::string_view kOutage = "outage";
  static constexpr absl::string_view kPreemption = "preemption";

  // All must outlive this. `supply` may be null.
  Replacer(View& view, Caveats& caveats, v1::SimulateResponse& response,
           NodeSupply* supply = nullptr)
      : view_(view), caveats_(caveats), response_(response), supply_(supply) {}

  View& view() { return view_; }
  Caveats& caveats() { return caveats_; }
  v1::SimulateResponse& response() { return response_; }
  NodeSupply* supply() { return supply_; }

  // `pod` is gone from the view already.
  void Add(const PodPtr& pod, absl::string_view cause,
           int64_t after_seconds = 0);
  // For a pod that is lost, and yet is never replaced.
  Eviction& Report(const PodPtr& pod, absl::string_view cause);
  // A pod of the cluster that has no node. It is placed like a replacement.
  void AddPending(const PodPtr& pod);

  // Tries once each pod that has been added since the last try.
  void PlaceLatest();
  // Places all that can be placed. The others go on waiting.
  void Settle();
  // The same, and then gives up on the others and says why.
  absl::Status Run();

  // Each pod that has left its node, with its entry in the response.
  const std::vector<std::pair<PodPtr, const Eviction*>>& evicted() const {
    return evicted_;
  }
  // The replacement that was created for an eviction and given up on, or null.
  PodPtr LeftOver(const Eviction& eviction) const {
    const auto found = left_over_.find(&eviction);
    return found == left_over_.end() ? nullptr : found->second;
  }

 private:
  struct Waiting {
    PodPtr pod;
    // Fields of the response.
    std::string* node_name;
    std::string* why_not;
    // As in Replacement. It takes the place of `pod` if that gets no node.
    PodPtr lenient;
    bool is_lenient = false;
    // Null for a pod that was pending.
    Eviction* eviction = nullptr;
  };

  void Create(int id);
  bool Schedule(const Backlog::Pass& pass);
  void Take(const Waiting& waiting, const Placement& placement);
  void PlaceAll();
  void TurnLenient();
  // Says why the pod gets no node, and returns whether that is judged.
  bool ExplainLeftOver(const Pod& pod, std::string& why_not);

  View& view_;
  Caveats& caveats_;
  v1::SimulateResponse& response_;
  NodeSupply* const supply_;
  std::vector<std::pair<PodPtr, const Eviction*>> evicted_;
  // By id. Each that has no node is in one of the other two.
  std::deque<Waiting> waiting_;
  Backlog backlog_;
  std::vector<int> over_quota_;
  // Those that were given a lenient candidate since the last Settle().
  std::vector<int> doubtful_;
  absl::flat_hash_map<const Eviction*, PodPtr> left_over_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_REPLACER_H_
