#ifndef LODESTONE_ENGINE_MOVES_BUDGETS_H_
#define LODESTONE_ENGINE_MOVES_BUDGETS_H_

#include <string>

#include "index/index.h"
#include "model/other_objects.h"
#include "model/pod.h"

namespace lodestone {

// How many more of its pods may become unhealthy. Negative if too many are.
int SpareOf(const DisruptionBudget& budget);

// How the Eviction API treats one pod.
struct BudgetCharge {
  static BudgetCharge Of(const Index& index, const Pod& pod);

  // Why it would refuse the eviction now. Empty if it would not.
  std::string Refusal() const;

  // The budget that selects the pod. Null if there is none, or it is not asked.
  const DisruptionBudget* budget = nullptr;
  // A second one. The eviction is then always refused.
  const DisruptionBudget* other = nullptr;
  // The pod is not ready, and may go without using up a disruption.
  bool free = false;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_BUDGETS_H_
