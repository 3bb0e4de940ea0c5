#ifndef LODESTONE_INSIGHT_ADVICE_FIXES_H_
#define LODESTONE_INSIGHT_ADVICE_FIXES_H_

#include "engine/view.h"
#include "insight/explain/explanation.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"

namespace lodestone {

// Adds the smallest changes that let `pod` fit, if `explanation` has it fit
// nowhere. It takes the few nodes that come closest, concedes all that might
// keep the pod off each, and then takes back every change that the pod
// turns out to do without. Last comes a new node, if one would help.
void WriteFixes(View& view, const Pod& pod, const Explanation& explanation,
                v1::Summary& summary);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_FIXES_H_
