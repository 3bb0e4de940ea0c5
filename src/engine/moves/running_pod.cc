#include "engine/moves/running_pod.h"

#include <algorithm>

#include "model/node.h"
#include "model/spread.h"
#include "rules/framework/counted.h"
#include "rules/framework/evaluate.h"
#include "rules/inter_pod_affinity.h"
#include "rules/taint_toleration.h"

namespace lodestone {

bool HasRules(const View& view, const Pod& pod, NodeId node) {
  const PodSpec& spec = *pod.spec;
  bool counts = false;
  ForEachCounted(spec, [&](const Counted& counted) {
    counts |= counted.force != Counted::Force::kScore;
  });
  return counts || !spec.node_selector.requirements.empty() ||
         spec.required_nodes || spec.own_rules ||
         !view.nodes()[node].node->require_any.empty() ||
         std::ranges::any_of(view.options().ProfileOf(spec).default_constraints,
                             &SpreadConstraint::required);
}

Findings CheckWhereItRuns(Decision& decision, NodeId node, Details details) {
  const Decision::Scope scope(decision);
  return RunFilters(decision.incoming(), AllRules(), NodeSet::Of(node),
                    details);
}

Misfit Misfit::Of(View& view, const Pod& pod) {
  const NodeId node = view.nodes().Find(pod.node_name.view()).value();
  Decision decision = view.Decide(pod);
  const Findings findings =
      CheckWhereItRuns(decision, node, Details::kEveryReason);
  Misfit misfit{.shortfall = findings.shortfall(node)};
  for (const Findings::Rejection& rejection : findings.rejections()) {
    const Cause* cause = rejection.reason.cause;
    if (rejection.rule != &kTaintToleration &&
        (!cause->of_running_pod.empty() || cause == &kRepelledByExistingPod))
      misfit.broken.emplace_back(rejection.rule, rejection.reason);
  }
  return misfit;
}

bool Misfit::BreaksMoreThan(const Misfit& before) const {
  return std::ranges::any_of(broken, [&](const auto& rule) {
    return std::ranges::count(before.broken, rule) == 0;
  });
}

Findings FindBetterNodes(Decision& decision, NodeId from,
                         const Misfit& misfit) {
  Findings findings =
      decision.FindFeasible(decision.index().nodes().all() - NodeSet::Of(from));
  findings.RejectUnjudged();
  const NodeSet best = findings.Preferred();
  if (misfit.broken.empty() && !best.empty() &&
      findings.shortfall(*best.begin()) >= misfit.shortfall)
    return {NodeSet(), Details::kOmit};
  return findings;
}

}  // namespace lodestone
