#ifndef LODESTONE_SCHEDULER_PLACEHOLDERS_H_
#define LODESTONE_SCHEDULER_PLACEHOLDERS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"
#include "client/cluster.h"
#include "engine/transaction.h"

namespace lodestone {

// Claims without a pod, which remind kube-scheduler that a device is taken.
//
// kube-scheduler keeps the allocated devices as a set. If two claims have one
// device and either is freed, it takes the device to be free, and gives it out
// again. So a placeholder for that device is allocated right afterwards. For
// the same reason it is deleted only when no other claim has the device.
class Placeholders {
 public:
  // What to write once `claim` has been freed.
  static std::vector<DeviceClaimWrite> For(const ResourceClaim& claim,
                                           const Index& index);
  static void Write(const std::vector<DeviceClaimWrite>& writes,
                    Transaction& transaction);

  void OnChange(const Index::Change& change, Uptime now);
  // Deletes those that are no longer needed. Call it while no other scheduler
  // is choosing devices.
  void Step(Transaction& transaction);

 private:
  // By namespace and name, when each was last seen to be needed.
  absl::flat_hash_map<std::pair<Symbol, std::string>, Uptime> needed_at_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_PLACEHOLDERS_H_
