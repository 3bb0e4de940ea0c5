// What else another scheduler may have seen when it decided.
//
// All changes of pods come in one order. The scheduler saw them at least up to
// the pod's creation, and saw its own earlier decisions, written or not. Each
// other kind has a watch of its own, which may be behind ours or ahead of it.
// The answers may overstate what it can have seen, but not understate it.

#ifndef LODESTONE_SHADOW_DOUBTS_H_
#define LODESTONE_SHADOW_DOUBTS_H_

#include <optional>
#include <vector>

#include "base/symbol.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/rule.h"
#include "shadow/compare.h"
#include "shadow/history.h"

namespace lodestone {

// The pods that are pending now, as they are once they are bound or nominated,
// in the order of those writes. The scheduler may have counted them already.
std::vector<PodPtr> DecisionsInFlight(const Moment& moment, const Pod& besides);

// The changes of pods that the scheduler may not have seen when it decided on
// `pod`, newest first. Nothing if they are not all known.
std::optional<History::Changes> UnseenPodChanges(const Moment& moment,
                                                 const Pod& pod);

// Whether the scheduler may have seen a cluster in which `pod` passes `rule` on
// `node`.
bool MayHavePassed(const Moment& moment, const Pod& pod, const Rule& rule,
                   const Symbol& node);

// Whether it may have seen one in which `pod` does not fit on `node`.
bool MayHaveFailed(const Moment& moment, const Pod& pod, const Symbol& node);

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_DOUBTS_H_
