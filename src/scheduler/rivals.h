#ifndef LODESTONE_SCHEDULER_RIVALS_H_
#define LODESTONE_SCHEDULER_RIVALS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"
#include "engine/transaction.h"
#include "rules/framework/device_claims.h"

namespace lodestone {

// The pods that wait for devices from another scheduler.
//
// That scheduler chooses devices in its memory, and writes them later without
// looking again. A choice that it made before it saw an allocation of
// Lodestone's may so land on the same device. So Lodestone allocates only while
// no such choice is likely. The allocation is then safe once each pod that was
// waiting has its own, or the other scheduler has gone quiet.
class Rivals {
 public:
  // Those that one pod waits for.
  struct Watch {
    Uptime since;
    std::vector<PodPtr> pods;
  };

  void OnPod(const Pod* before, const PodPtr& after,
             const Transaction& transaction);

  // Whether the pod, which has waited since then, is to leave the devices of
  // that node alone for now.
  bool Contest(const Pod& pod, const Symbol& node, Uptime since,
               Transaction& transaction) const;
  // Whether the other scheduler seems to be choosing no devices at all.
  bool AreQuiet(Uptime now) const;

  // For claims whose allocations on `node` the watch has just shown.
  Watch Begin(const std::vector<DeviceClaimPtr>& claims, NodeId node,
              const Transaction& transaction) const;
  // Also drops the pods that no longer matter.
  bool IsOver(Watch& watch, const Transaction& transaction) const;

 private:
  absl::flat_hash_map<std::pair<Symbol, std::string>, PodPtr> waiting_;
  // When one that uses devices last came, changed or went.
  Uptime changed_at_ = kLongAgo;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_RIVALS_H_
