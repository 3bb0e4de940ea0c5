// Puts a pod on a node of a view, or takes it away, with all that follows.

#ifndef LODESTONE_INSIGHT_PLACEMENT_H_
#define LODESTONE_INSIGHT_PLACEMENT_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "base/symbol.h"
#include "engine/plan.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "lodestone/v1/insight.pb.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/storage.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

// What a pod that fits nowhere may fall back on.
enum class Fallback : uint8_t { kNone, kPreemption, kPreemptionOrWaiting };

// The nodes that a pod may take, and the rules that judge it there.
struct Candidates {
  // Every node, by every rule.
  static Candidates Whole(const View& view) {
    return {view.nodes().all(), {AllRules().begin(), AllRules().end()}};
  }
  // For a pod that is yet to be created. If it names its node, no scheduler
  // sees it.
  static Candidates ForNew(const View& view, const Pod& pod);

  NodeSet nodes;
  std::vector<const Rule*> rules;
};

struct Placement {
  void WriteTo(v1::SimulateResponse::Placement& to) const;

  Symbol node;
  std::vector<PodPtr> victims;
  // Those of a preemption that is under way.
  std::vector<PodPtr> leaving;
  // Until a rule relaxes.
  absl::Duration wait;
  std::vector<Reason> unjudged;
  // Of the pod, and of the rest of its gang.
  std::vector<Plan::Assignment> assignments;
};

// Whether `b` gets no node if `a` has just got none.
bool FailsAlike(const View& view, const Pod& a, const Pod& b);

// What comes of `plan` for the pod, once any victims that it awaits have left.
// Its node is empty if the pod gets none.
Placement Foresee(View& view, const Pod& pod, absl::FunctionRef<Plan()> plan);
// Where the scheduler would put `pod`. Changes nothing.
std::optional<Placement> FindPlacement(View& view, const Pod& pod,
                                       const Candidates& candidates,
                                       Fallback fallback);

// Removes the victims, binds the pod, and uses up its volumes and devices. The
// rest of its gang are reserved their nodes.
void Place(View& view, const Pod& pod, const Placement& placement);

// For a pod that got no node: clears its nomination and its gang's, as its
// scheduler would. Returns the pod as it then is.
PodPtr ClearNomination(View& view, const PodPtr& pod);
// Erases the pod, and frees its attachments and devices. Its ephemeral claims
// are left as new, for a successor.
void Remove(View& view, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_PLACEMENT_H_
