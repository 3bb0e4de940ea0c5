#ifndef LODESTONE_SCHEDULER_VOLCANO_PHASES_H_
#define LODESTONE_SCHEDULER_VOLCANO_PHASES_H_

#include <functional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "engine/transaction.h"

namespace lodestone {

// Keeps the phase of Volcano's PodGroups. Kubeflow's operator creates no pod
// until that has left Pending. The engine's lock guards it.
class VolcanoPhases {
 public:
  void OnChange(const Index::Change& change);

  // Writes one phase, if one is due and no write is under way. `on_reply` is
  // called after the reply.
  void Step(Transaction& transaction, const std::function<void()>& on_reply);

 private:
  // Namespaces and names.
  absl::flat_hash_set<std::pair<Symbol, Symbol>> due_;
  Uptime rest_until_ = kLongAgo;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_VOLCANO_PHASES_H_
