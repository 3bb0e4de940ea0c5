#ifndef LODESTONE_CLIENT_CLUSTER_H_
#define LODESTONE_CLIENT_CLUSTER_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "model/object.h"

namespace lodestone {

// Names one pod. The UID is a precondition of every write.
struct PodRef {
  std::string ns;
  std::string name;
  std::string uid;
};

// Sets one condition to True, and with it perhaps the nomination.
struct StatusPatch {
  std::string condition_type;
  std::string reason;
  std::string message;
  // Left alone if empty.
  std::string nominated_node;
  // A precondition, unless empty.
  std::string resource_version;
  // It is not carried out later than this.
  absl::Duration timeout = absl::InfiniteDuration();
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
  // Records a Normal event about `pod`, if it can.
  virtual void RecordEvent(const PodRef& pod, const std::string& reason,
                           const std::string& message) = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_CLUSTER_H_
