#ifndef LODESTONE_INSIGHT_EXPLAIN_SCALE_UP_H_
#define LODESTONE_INSIGHT_EXPLAIN_SCALE_UP_H_

#include <string>
#include <vector>

#include "engine/view.h"
#include "insight/advice/fix.h"
#include "insight/capacity/node_supply.h"
#include "insight/outcome.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// What the autoscalers would do for a pod that gets no node.
struct ScaleUp {
  static ScaleUp For(View& view, NodeSupply& supply, const Pod& pod);

  // Adds this to an answer in which the pod fits nowhere, or its gang does not.
  void WriteTo(Caveats& caveats, v1::ExplainResponse& response) const;
  // Nobody adds a node of a pool by hand. They raise its limit.
  void Revise(const NodeSupply& supply, std::vector<Fix>& fixes) const;

  // kFitsAfterScaleUp, kNotJudged or kFitsNowhere.
  Outcome outcome = Outcome::kFitsNowhere;
  // What matters most. It is empty if there is no autoscaler, or no node could
  // help.
  std::string sentence;
  std::vector<PoolVerdict> pools;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_SCALE_UP_H_
