#ifndef LODESTONE_CLIENT_API_CLUSTER_H_
#define LODESTONE_CLIENT_API_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/mutex.h"
#include "client/api_client.h"
#include "client/cluster.h"
#include "model/object.h"

namespace lodestone {

class Dispatcher;

// By method and HTTP status, which is zero if no reply began.
using RequestCounts = std::map<std::pair<std::string, int>, int64_t>;

struct ApiClusterOptions {
  // For Bind() and GetPod(), queueing and retries included. It is under the
  // 5 s that the scheduler waits for an extender.
  absl::Duration bind_timeout = absl::Seconds(4);
  // For the other calls, which queue apart from those two.
  absl::Duration write_timeout = absl::Seconds(10);
  // If set, events go to events.k8s.io under this name. The extender's rights
  // cover only the core API's.
  std::string reporting_instance;
  // If set, it is asked just before each write is sent. One that it refuses
  // fails.
  std::function<bool()> may_write;
};

// Cluster, on a real API server. One thread carries every call and runs every
// `done`, which must therefore be quick. A `done` may make further calls.
//
// Bind() gives Unknown only once its timeout has passed. By then the server has
// given up too, so a read tells what came of the Binding.
class ApiCluster final : public Cluster {
 public:
  // `client` must outlive this.
  explicit ApiCluster(ApiClient& client, const ApiClusterOptions& options = {});
  // Fails the calls still pending, running their `done`.
  ~ApiCluster() override;

  // For shutdown. Returns once no call is pending and no `done` is running.
  // Calls get `grace` to finish and are then failed. Any made afterwards fail
  // with Cancelled. Not to be called from a `done`.
  // True if the outcome of every write is known by then.
  bool Drain(absl::Duration grace = absl::Seconds(5));

  RequestCounts CountRequests() const;

  void Bind(const PodRef& pod, const std::string& node, Done done) override;
  void GetPod(const PodRef& pod,
              std::function<void(absl::StatusOr<PodPtr>)> done) override;
  void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                   Done done) override;
  void DeletePod(const PodRef& pod, absl::Duration timeout, Done done) override;
  void EvictPod(const PodRef& pod, absl::Duration timeout, Done done) override;
  void RecordEvent(const PodEvent& event, Done done) override;
  void WriteDeviceClaim(const DeviceClaimWrite& write, Done done) override;
  void PatchObject(const Object& object, const std::string& patch,
                   Done done) override;

 private:
  // The time, unless `pod` was already patched with it: then a second later.
  absl::Time UnusedTimestamp(const PodRef& pod);

  const ApiClusterOptions options_;
  Mutex mutex_;
  // By UID, the timestamps given out that are not yet in the past.
  absl::flat_hash_map<std::string, absl::Time> stamps_ ABSL_GUARDED_BY(mutex_);
  absl::Time stamps_swept_ ABSL_GUARDED_BY(mutex_);
  const std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_API_CLUSTER_H_
