#ifndef LODESTONE_REBALANCE_VIOLATION_AGES_H_
#define LODESTONE_REBALANCE_VIOLATION_AGES_H_

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "engine/moves/protections.h"
#include "model/pod.h"

namespace lodestone {

// How long each pod has been seen against its rules, and whether that is long
// enough to move it.
//
// A violation that begins after its workload has had a pod moved must last
// twice as long as the last one had to. So a cause that comes and goes costs a
// few evictions, and not some each time. Not thread-safe.
class ViolationAges {
 public:
  // The doubling stops here, unless the first wait is longer.
  static constexpr absl::Duration kLongestWait = absl::Hours(1);

  explicit ViolationAges(absl::Duration first_wait)
      : first_wait_(first_wait),
        longest_wait_(std::max(first_wait, kLongestWait)) {}

  // A violation that the last look did not see has ended.
  void BeginLook(Uptime now);
  // Notes that this look sees `pod` against its rules. True if that has lasted
  // long enough.
  bool See(const Pod& pod, const WorkloadId& workload);
  // `pod`, which this look has seen, is evicted.
  void NoteMoved(const Pod& pod, const WorkloadId& workload);
  // For when looks are interrupted: no violation is known to have lasted.
  void Interrupt() {
    seen_.clear();
    seen_before_.clear();
  }

 private:
  // The evictions that answer the same violations of one workload.
  struct Round {
    Uptime began = kLongAgo;
    absl::Duration wait;
  };
  // When each violation was first seen, by the pod's full name and UID.
  using Sightings =
      absl::flat_hash_map<std::pair<std::string, std::string>, Uptime>;

  // The round in which a violation that was first seen at `since` is mended.
  Round RoundFor(const WorkloadId& workload, Uptime since) const;

  const absl::Duration first_wait_;
  const absl::Duration longest_wait_;
  Uptime now_;
  Sightings seen_;
  Sightings seen_before_;
  // The latest of each workload.
  absl::flat_hash_map<WorkloadId, Round> rounds_;
};

}  // namespace lodestone

#endif  // LODESTONE_REBALANCE_VIOLATION_AGES_H_
