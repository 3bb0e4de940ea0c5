#ifndef LODESTONE_INSIGHT_EXPLAIN_HEADLINE_H_
#define LODESTONE_INSIGHT_EXPLAIN_HEADLINE_H_

#include "engine/decision.h"
#include "insight/explain/explanation.h"
#include "lodestone/v1/insight.pb.h"
#include "rules/framework/rule.h"

namespace lodestone {

// For a pod that fits no node by `rules`: fills in the summary's headline, and
// with `hints` those too.
//
// The nodes are narrowed down by what the pod asks for, and then by their
// taints. Those that are left are the ones that it "may use". The cause is what
// takes the last of them away.
void WriteHeadline(Decision& decision, Rules rules,
                   const Explanation& explanation, bool hints,
                   v1::Summary& summary);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_HEADLINE_H_
