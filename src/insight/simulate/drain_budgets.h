#ifndef LODESTONE_INSIGHT_SIMULATE_DRAIN_BUDGETS_H_
#define LODESTONE_INSIGHT_SIMULATE_DRAIN_BUDGETS_H_

#include "insight/simulate/replacer.h"

namespace lodestone {

// Says, in the replacer's response, which budgets make its drains wait and
// which never let them finish. It must have run.
void JudgeBudgets(Replacer& replacer);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_DRAIN_BUDGETS_H_
