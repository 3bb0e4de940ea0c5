#ifndef LODESTONE_INSIGHT_SIMULATE_REPLACER_H_
#define LODESTONE_INSIGHT_SIMULATE_REPLACER_H_

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "insight/placement.h"
#include "insight/remarks.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"

namespace lodestone {

// Adds nodes to the view that would take a pod which fits nowhere, and says
// whether it could.
using NodeAdder = std::function<bool(const Pod&)>;

// Whether a controller makes another pod when this one leaves its node.
inline bool IsReplaced(const Pod& pod) {
  return !pod.spec->owner_name.empty() && !pod.spec->tied_to_node;
}

// Reports the pods that have left their nodes, and places their replacements.
class Replacer {
 public:
  using Eviction = v1::SimulateResponse::Eviction;

  // These are values of Eviction.cause.
  static constexpr absl::string_view kDrain = "drain";
  static constexpr absl::string_view kOutage = "outage";
  static constexpr absl::string_view kPreemption = "preemption";

  // The first three must outlive this.
  Replacer(View& view, Remarks& remarks, v1::SimulateResponse& response,
           NodeAdder add_nodes = nullptr)
      : view_(view),
        remarks_(remarks),
        response_(response),
        add_nodes_(std::move(add_nodes)) {}

  View& view() { return view_; }
  Remarks& remarks() { return remarks_; }
  v1::SimulateResponse& response() { return response_; }

  // `pod` is gone from the view already.
  void Add(const PodPtr& pod, absl::string_view cause,
           int64_t after_seconds = 0);
  // For a pod that is lost, and yet is never replaced.
  Eviction& Report(const PodPtr& pod, absl::string_view cause);
  // A pod of the cluster that has no node. It is placed like a replacement.
  void AddPending(const Pod& pod);

  // Tries once each pod that has been added since the last try.
  void PlaceLatest();
  // Places all that can be placed, and says why the others cannot.
  absl::Status Run();

  // Each pod that has left its node, with its entry in the response.
  const std::vector<std::pair<PodPtr, const Eviction*>>& evicted() const {
    return evicted_;
  }

 private:
  struct Waiting {
    Pod pod;
    // Fields of the response.
    std::string* node_name;
    std::string* why_not;
  };

  bool PlaceSome(std::list<Waiting>& pods, Resort resort,
                 bool may_add_nodes = false);
  void Take(const Waiting& waiting, const Placement& placement);

  View& view_;
  Remarks& remarks_;
  v1::SimulateResponse& response_;
  const NodeAdder add_nodes_;
  std::vector<std::pair<PodPtr, const Eviction*>> evicted_;
  std::list<Waiting> untried_;
  std::list<Waiting> waiting_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_REPLACER_H_
