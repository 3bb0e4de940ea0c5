#include "insight/simulate/controllers.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/symbol.h"
#include "insight/simulate/replicas.h"
#include "model/kind.h"
#include "model/object.h"
#include "workloads/blueprint.h"

namespace lodestone {
namespace {

bool DeleteSurplus(Replicas& replicas, int count) {
  std::vector<PodPtr>& surplus = replicas.surplus;
  count = std::min(count, static_cast<int>(surplus.size()));
  if (count <= 0) return false;
  SortForDeletion(surplus, count, replicas.all);
  for (int i = 0; i < count; ++i) replicas.Delete(surplus[i]);
  std::erase(surplus, nullptr);
  return true;
}

bool DeleteAllSurplus(Replicas& replicas) {
  return DeleteSurplus(replicas, std::numeric_limits<int>::max());
}

// Fills the first `count` replicas, until a pod is refused.
bool CreateUpTo(Replicas& replicas, int count) {
  bool created = false;
  for (Replica& replica : replicas.all) {
    if (replica.index >= count) break;
    if (replica.pod) continue;
    if (!replicas.Create(replica)) break;
    created = true;
  }
  return created;
}

bool StepDeployment(const Strategy& strategy, Replicas& replicas) {
  const int wanted = static_cast<int>(replicas.all.size());
  if (strategy.type != Strategy::Type::kRollingUpdate)
    return DeleteAllSurplus(replicas) || CreateUpTo(replicas, wanted);
  const int old = static_cast<int>(replicas.surplus.size());
  // An old pod that is not ready goes first, and so costs no availability.
  const int least = std::max(wanted - strategy.max_unavailable, 0);
  return CreateUpTo(replicas, wanted + strategy.max_surge - old) ||
         DeleteSurplus(replicas, old + replicas.placed() - least);
}

bool StepStatefulSet(const Strategy& strategy, Replicas& replicas) {
  bool created = false;
  for (Replica& replica : replicas.all) {
    if (!replica.old && !replica.pod) created |= replicas.Create(replica);
    if (strategy.ordered && !replica.ready()) return created;
  }
  if (created || DeleteAllSurplus(replicas)) return true;
  bool deleted = false;
  for (Replica& replica : replicas.all) {
    if (!strategy.unready_first || !replica.old || replica.ready()) continue;
    replicas.Delete(replica.old);
    deleted = true;
  }
  if (deleted) return true;
  // From the highest ordinal down, while fewer than max_unavailable are down.
  // Without the feature gate, only the higher ordinals count as down.
  int64_t left = strategy.max_unavailable;
  if (strategy.counts_every_pod)
    left -= std::ranges::count(replicas.all, false, &Replica::ready);
  for (auto replica = replicas.all.rbegin();
       left > 0 && replica != replicas.all.rend(); ++replica) {
    if (replica->old) {
      replicas.Delete(replica->old);
      deleted = true;
      --left;
    } else if (!replica->ready() && !strategy.counts_every_pod) {
      break;
    }
  }
  return deleted;
}

bool StepDaemonSet(const Strategy& strategy, Replicas& replicas) {
  bool acted = DeleteAllSurplus(replicas);
  const bool surges = strategy.max_surge > 0;
  int under_way = 0;
  for (Replica& replica : replicas.all) {
    if (!replica.old && !replica.pod) acted |= replicas.Create(replica);
    if (replica.old && replica.placement) {
      replicas.Delete(replica.old);
      acted = true;
    }
    if (surges ? replica.old && replica.pod : !replica.ready()) ++under_way;
  }
  if (acted) return true;
  for (Replica& replica : replicas.all) {
    if (!replica.old || replica.pod) continue;
    if (replica.ready() &&
        under_way++ >= (surges ? strategy.max_surge : strategy.max_unavailable))
      continue;
    if (!surges || !replica.ready()) replicas.Delete(replica.old);
    acted |= replicas.Create(replica) || !replica.old;
  }
  return acted;
}

}  // namespace

bool StepController(Kind kind, const Strategy& strategy, Replicas& replicas) {
  if (kind == Kind::kStatefulSet) return StepStatefulSet(strategy, replicas);
  return kind == Kind::kDaemonSet ? StepDaemonSet(strategy, replicas)
                                  : StepDeployment(strategy, replicas);
}

void SortForDeletion(std::vector<PodPtr>& pods, size_t count,
                     const std::vector<Replica>& siblings) {
  if (count >= pods.size()) return;
  absl::flat_hash_map<Symbol, int> on_node;
  for (const PodPtr& pod : pods) ++on_node[pod->node_name];
  for (const Replica& replica : siblings) {
    if (replica.placement) ++on_node[replica.placement->node];
  }
  std::ranges::partial_sort(pods, pods.begin() + static_cast<ptrdiff_t>(count),
                            {}, [&](const PodPtr& pod) {
                              return std::tuple(!pod->pending, !pod->unready,
                                                -on_node[pod->node_name],
                                                -pod->created,
                                                absl::string_view(pod->name));
                            });
}

}  // namespace lodestone
