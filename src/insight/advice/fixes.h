#ifndef LODESTONE_INSIGHT_ADVICE_FIXES_H_
#define LODESTONE_INSIGHT_ADVICE_FIXES_H_

#include <optional>
#include <vector>

#include "engine/view.h"
#include "insight/advice/fix.h"
#include "insight/explain/explanation.h"
#include "model/pod.h"

namespace lodestone {

// The smallest changes that let `pod` fit, if `explanation` has it fit nowhere.
// It takes the few nodes that come closest, concedes all that might keep the
// pod off each, and then takes back every change that the pod turns out to do
// without. With `edits_replicas`, an edit reaches the pod's fellow replicas
// too.
std::vector<Fix> FindFixes(View& view, const Pod& pod,
                           const Explanation& explanation, bool edits_replicas);

// A new node that would take the pod, if there is one worth adding.
std::optional<Fix> FindNodeToAdd(View& view, const Pod& pod,
                                 const Explanation& explanation);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_FIXES_H_
