#ifndef LODESTONE_CLIENT_CLUSTER_H_
#define LODESTONE_CLIENT_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "model/devices.h"
#include "model/object.h"

namespace lodestone {

// Names one pod. The UID is a precondition of every write.
struct PodRef {
  std::string ns;
  std::string name;
  std::string uid;
  // A further precondition of a Binding, unless empty.
  std::string resource_version;
};

// Sets one condition, the nomination, or both.
struct StatusPatch {
  // No condition is set if this is empty.
  std::string condition_type;
  std::string reason;
  std::string message;
  // Left alone if empty.
  std::string nominated_node;
  // A precondition, unless empty.
  std::string resource_version;
  // It is not carried out later than this.
  absl::Duration timeout = absl::InfiniteDuration();
  // The condition's status, and whether that is new.
  bool holds = true;
  bool is_transition = true;
  // Left out if zero.
  int64_t observed_generation = 0;
  bool clears_nomination = false;
  // If set, kHeldCondition is written too. It is false for the empty name.
  std::optional<std::string> held_node;
  // If set, the claim for the pod's extended resources is written too: its
  // name, and the whole field in JSON.
  std::optional<std::pair<std::string, std::string>> resources_claim;
};

// The writes for one ResourceClaim. Each that is not empty is made in turn,
// until one fails.
struct DeviceClaimWrite {
  // The claim as it will then be.
  std::shared_ptr<const ResourceClaim> after;
  // A whole object, and two strategic merge patches.
  std::string create;
  std::string patch;
  std::string status_patch;
  // Whether that does no more than add the last consumer of `after`.
  bool only_reserves = false;
  // Instead of all that, the claim is deleted.
  bool deletes = false;
};

struct PodEvent {
  PodRef pod;
  // The schedulerName that reports it.
  std::string scheduler;
  std::string reason;
  std::string action;
  std::string message;
  absl::Time time;
  bool warning = false;
};

// All that placement asks of the API server. Thread-safe, and never blocks.
// Each `done` runs exactly once, within a bounded time, on another thread.
//
// The code Unknown means that a write may or may not have happened. With any
// other error it has not: NotFound for 404, Aborted for 409.
class Cluster {
 public:
  using Done = std::function<void(absl::Status)>;

  virtual ~Cluster() = default;

  virtual void Bind(const PodRef& pod, const std::string& node, Done done) = 0;
  // A consistent read of whichever pod has that name now, whatever its UID.
  virtual void GetPod(const PodRef& pod,
                      std::function<void(absl::StatusOr<PodPtr>)> done) = 0;
  virtual void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                           Done done) = 0;
  // Deletes with the pod's own grace period, and no later than `timeout`.
  virtual void DeletePod(const PodRef& pod, absl::Duration timeout,
                         Done done) = 0;
  // The same through the Eviction API, which refuses what a budget forbids.
  virtual void EvictPod(const PodRef& pod, absl::Duration timeout,
                        Done done) = 0;
  virtual void RecordEvent(const PodEvent& event, Done done) = 0;

  virtual void WriteDeviceClaim(const DeviceClaimWrite& write, Done done) = 0;

  // Applies a merge patch to a claim or a volume, or to the status of a
  // PodGroup.
  virtual void PatchObject(const Object& object, const std::string& patch,
                           Done done) = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_CLUSTER_H_
