// Picks the pods to evict for another, as kube-scheduler's preemption does.

#ifndef LODESTONE_EXTENDER_VICTIMS_H_
#define LODESTONE_EXTENDER_VICTIMS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "extender/trial.h"

namespace lodestone {

struct Eviction {
  NodeId node = 0;
  // Not empty. Most important first.
  std::vector<const Pod*> victims;
  // How many of them a disruption budget would protect.
  int64_t budget_violations = 0;
};

// Whether `a` does less harm: fewer violations, then a less important top
// victim, a lower sum of priorities, fewer victims, and last a later start.
bool IsMilder(const Eviction& a, const Eviction& b);

void SortByImportance(std::vector<const Pod*>& pods);

class VictimFinder {
 public:
  explicit VictimFinder(Trial& trial);

  // Takes away every less important pod on `node`, then spares as many as can
  // be: those under a budget first, and by importance. `doomed` are not spared.
  // Nothing if that does not make room, or if no victim is needed.
  std::optional<Eviction> On(NodeId node,
                             absl::Span<const Pod* const> doomed = {});

  // The mildest among `candidates`. Like the scheduler, it stops looking when
  // it has many to choose from.
  std::optional<Eviction> Mildest(const NodeSet& candidates);

 private:
  // Those of `pods` whose eviction, in that order, would exceed a budget.
  absl::flat_hash_set<const Pod*> Protected(
      const std::vector<const Pod*>& pods) const;
  // Candidates with some hope, each with the lowest priority that runs on it.
  std::vector<std::pair<int32_t, NodeId>> Screen(const NodeSet& candidates);

  Trial& trial_;
  const Subject& subject_;
  absl::flat_hash_map<Symbol, std::vector<const DisruptionBudget*>> budgets_;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_VICTIMS_H_
