#include "insight/simulate/drain_budgets.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "engine/moves/budgets.h"

namespace lodestone {
namespace {

using Budget = v1::SimulateResponse::Budget;

constexpr size_t kMaxBudgetNotes = 5;

// What a drain does to the pods of one budget.
struct BudgetUse {
  // The evictions that use up a disruption, and those of them that are never
  // made good.
  int charged = 0;
  int lost = 0;
  // Pods that were not ready, and whose replacements get a node.
  int gained = 0;
};

// Empty if the drain can finish, one pod at a time if need be.
std::string ObstacleOf(const DisruptionBudget& budget, const BudgetUse& usage) {
  const int spare = usage.gained + SpareOf(budget);
  if (usage.charged == 0 || (spare > 0 && usage.lost <= spare)) return "";
  const std::string name = "The PodDisruptionBudget " + budget.FullName();
  if (spare <= 0)
    return name +
           " allows no disruption, and the drain does nothing to change that.";
  return absl::StrCat(name, " can spare ", Several(spare, "pod"), ", but ",
                      usage.lost, " would not come back.");
}

bool IsMoreExceeded(const Budget* a, const Budget* b) {
  const int more = (a->evicted_count() - a->allowed_count()) -
                   (b->evicted_count() - b->allowed_count());
  return more != 0 ? more > 0 : a->name() < b->name();
}

// `exceeded` are the budgets that only slow the drain down, the most exceeded
// first.
void NoteWaits(const std::vector<const Budget*>& exceeded,
               v1::SimulateResponse& response) {
  const size_t named = std::min(exceeded.size(), kMaxBudgetNotes);
  for (size_t i = 0; i < named; ++i) {
    response.add_notes(
        absl::StrCat("The drain would have to wait: it evicts ",
                     Several(exceeded[i]->evicted_count(), "pod"),
                     " of the PodDisruptionBudget ", exceeded[i]->name(),
                     ", which allows ", exceeded[i]->allowed_count(), " now."));
  }
  if (named == exceeded.size()) return;
  response.add_notes(
      absl::StrCat("It would also wait for ",
                   Several(static_cast<int64_t>(exceeded.size() - named),
                           "more PodDisruptionBudget"),
                   ". Wide and JSON output list them all."));
}

}  // namespace

void JudgeBudgets(Replacer& replacer) {
  absl::flat_hash_map<const DisruptionBudget*, BudgetUse> usages;
  std::set<std::string> obstacles;
  for (const auto& [pod, eviction] : replacer.evicted()) {
    if (eviction->cause() != Replacer::kDrain) continue;
    const BudgetCharge charge = BudgetCharge::Of(replacer.view().index(), *pod);
    if (charge.other) obstacles.insert(AsSentence(charge.Refusal()));
    if (!charge.budget || charge.other) continue;
    BudgetUse& usage = usages[charge.budget];
    const bool comes_back = !eviction->new_node_name().empty();
    if (!charge.free) ++usage.charged;
    if (!charge.free && !comes_back) ++usage.lost;
    if (charge.free && comes_back) ++usage.gained;
  }

  v1::SimulateResponse& response = replacer.response();
  std::vector<const Budget*> waits;
  for (const auto& [budget, usage] : usages) {
    const std::string obstacle = ObstacleOf(*budget, usage);
    if (!obstacle.empty()) obstacles.insert(obstacle);
    if (usage.charged <= budget->disruptions_allowed) continue;
    Budget& entry = *response.add_budgets();
    entry.set_name(budget->FullName());
    entry.set_evicted_count(usage.charged);
    entry.set_allowed_count(budget->disruptions_allowed);
    if (obstacle.empty()) waits.push_back(&entry);
  }
  response.mutable_drain_obstacles()->Add(obstacles.begin(), obstacles.end());
  std::sort(response.mutable_budgets()->pointer_begin(),
            response.mutable_budgets()->pointer_end(), IsMoreExceeded);
  std::ranges::sort(waits, IsMoreExceeded);
  NoteWaits(waits, response);
}

}  // namespace lodestone
