#ifndef LODESTONE_EXTENDER_UPKEEP_H_
#define LODESTONE_EXTENDER_UPKEEP_H_

#include "extender/context.h"

namespace lodestone {

// Makes the moves that time alone calls for: expiries, and writes and reads
// that are due again.
void KeepUp(Context& context);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_UPKEEP_H_
