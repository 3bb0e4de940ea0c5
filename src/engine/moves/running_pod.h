// Judges a pod on the node where it already runs.

#ifndef LODESTONE_ENGINE_MOVES_RUNNING_POD_H_
#define LODESTONE_ENGINE_MOVES_RUNNING_POD_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/decision.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/findings.h"

namespace lodestone {

// False if no place can break a rule of this running pod. It spares most pods a
// check.
bool HasRules(const View& view, const Pod& pod, NodeId node);

// What every filter says of `node`, with the decision's pod lifted from it.
// Nominees may never come, so they do not count.
Findings CheckWhereItRuns(Decision& decision, NodeId node,
                          Details details = Details::kOmit);

// How far a running pod's place is from what its rules ask.
struct Misfit {
  static Misfit Of(View& view, const Pod& pod);

  bool empty() const { return broken.empty() && shortfall == 0; }
  // Whether it breaks a required rule that `before` did not.
  bool BreaksMoreThan(const Misfit& before) const;

  // The required rules that it breaks, without taints, which spare a pod that
  // runs. Another pod's anti-affinity counts for both pods.
  std::vector<std::pair<const Rule*, Reason>> broken;
  // From strict preferences, and from rules that have relaxed.
  int64_t shortfall = 0;
};

// The nodes that would mend `misfit`: the replacement passes every rule there,
// with nothing unjudged and, if no required rule is broken, with less
// shortfall. `decision` is for the replacement of a pod on `from`.
Findings FindBetterNodes(Decision& decision, NodeId from, const Misfit& misfit);

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_RUNNING_POD_H_
