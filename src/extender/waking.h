// Waking: the scheduler retries a rejected pod on events of its own choosing,
// which may come before Lodestone has seen them, or never. So Lodestone looks
// for room itself, and touches the pod when it finds some.

#ifndef LODESTONE_EXTENDER_WAKING_H_
#define LODESTONE_EXTENDER_WAKING_H_

#include "extender/record.h"
#include "extender/step.h"

namespace lodestone {

// Searches for the pod that has waited longest. False if none is due.
bool WakeNextIfThereIsRoom(Step& step);

// If the write fails, the pod goes back to waiting and is searched for again.
void Wake(Step& step, const Record& record);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_WAKING_H_
