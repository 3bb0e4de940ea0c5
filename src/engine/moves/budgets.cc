#include "engine/moves/budgets.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/kind.h"

namespace lodestone {

int SpareOf(const DisruptionBudget& budget) {
  return budget.disruptions_allowed > 0
             ? budget.disruptions_allowed
             : std::min(0, budget.current_healthy - budget.desired_healthy);
}

BudgetCharge BudgetCharge::Of(const Index& index, const Pod& pod) {
  if (pod.starting || pod.terminating) return {};
  const auto budgets = index.Selecting(Kind::kPodDisruptionBudget, pod);
  if (budgets.empty()) return {};
  const auto* budget = static_cast<const DisruptionBudget*>(budgets[0]);
  if (budgets.size() > 1)
    return {budget, static_cast<const DisruptionBudget*>(budgets[1])};
  const bool intact = budget->desired_healthy > 0 &&
                      budget->current_healthy >= budget->desired_healthy;
  return {.budget = budget,
          .free = pod.unready && (budget->always_allows_unready || intact)};
}

std::string BudgetCharge::Refusal() const {
  if (other)
    return absl::StrCat("the PodDisruptionBudgets ", budget->FullName(),
                        " and ", other->name,
                        " select the same pod, which the Eviction API refuses");
  if (!budget || free || budget->disruptions_allowed > 0) return "";
  return absl::StrCat("the PodDisruptionBudget ", budget->FullName(),
                      " allows no disruption");
}

}  // namespace lodestone
