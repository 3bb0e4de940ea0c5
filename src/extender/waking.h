// Waking: the scheduler retries a rejected pod on events of its own choosing,
// which may come before Lodestone has seen them, or never. So Lodestone looks
// for room itself, and touches the pod when it finds some.

#ifndef LODESTONE_EXTENDER_WAKING_H_
#define LODESTONE_EXTENDER_WAKING_H_

#include <vector>

#include "extender/context.h"

namespace lodestone {

// The waiting pods most in need of a new search; few enough for one tick.
std::vector<PodRef> DueForSearch(Context& context);

void WakeIfThereIsRoom(Context& context, const PodRef& pod);

// If the write fails, the pod goes back to waiting and is searched for again.
void Wake(Context& context, const Record& record);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_WAKING_H_
