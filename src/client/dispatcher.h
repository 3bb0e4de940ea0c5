#ifndef LODESTONE_CLIENT_DISPATCHER_H_
#define LODESTONE_CLIENT_DISPATCHER_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "client/api_client.h"
#include "client/api_cluster.h"
#include "client/identity.h"
#include "client/transfer.h"

namespace lodestone {

// Carries short requests on one thread, and over one HTTP/2 connection if the
// server speaks it. Thread-safe.
//
// A request is repeated, while its time lasts, after a 429, after a 5xx that
// names a delay, and once after a 401. One other than GET fails with Unknown if
// any attempt may have been carried out, and with that code in no other case.
class Dispatcher {
 public:
  // Of each sort. A call beyond them fails at once, with ResourceExhausted.
  static constexpr size_t kMaxQueued = 4096;

  struct Call {
    // Its path has no query.
    Request request;
    absl::Duration timeout;
    // Urgent calls have slots of their own, so neither sort waits for the
    // other.
    bool urgent = false;
    // Keeps Unknown back until the timeout, when the server too has given up.
    bool outwait_server = false;
    // Runs once, on the dispatcher's thread, with the reply's body.
    std::function<void(absl::StatusOr<std::string>)> done;
  };

  // `may_write` is as in ApiClusterOptions.
  explicit Dispatcher(ApiClient& client,
                      std::function<bool()> may_write = nullptr);
  ~Dispatcher();

  void Send(Call call);
  // As ApiCluster::Drain().
  bool Drain(absl::Duration grace);

  RequestCounts CountRequests();

 private:
  struct Job;
  using JobPtr = std::unique_ptr<Job>;

  struct Lane {
    const size_t slots;
    size_t in_flight = 0;
    // In order of deadline.
    std::deque<JobPtr> queue;
  };

  Lane& LaneOf(const Job& job);
  void Run();
  void ResumeDelayed(Uptime now);
  // These two give the time by which they must run again.
  Uptime StartQueued(Lane& lane);
  Uptime ExpireInFlight(Uptime now);
  // False if no transfer had ended.
  bool ReapFinished();
  void Enqueue(JobPtr job);
  void Start(JobPtr job, IdentityPtr identity);
  void Conclude(CURL* handle, CURLcode result);
  void Reconnect();
  void CancelAll();
  void Fail(JobPtr job, const absl::Status& error);
  void Complete(JobPtr job, absl::StatusOr<std::string> result);

  ApiClient& client_;
  const std::function<bool()> may_write_;

  Mutex mutex_;
  RequestCounts requests_ ABSL_GUARDED_BY(mutex_);
  // Until then, the server may carry out a write whose outcome is unknown.
  Uptime unsettled_until_ ABSL_GUARDED_BY(mutex_) = kLongAgo;
  std::condition_variable_any idle_;
  std::vector<JobPtr> inbox_ ABSL_GUARDED_BY(mutex_);
  // Calls whose `done` has not yet returned.
  size_t pending_ ABSL_GUARDED_BY(mutex_) = 0;
  // From then on, every call is cancelled.
  Uptime closes_at_ ABSL_GUARDED_BY(mutex_) = kNever;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // Other threads only wake it. They, and its replacement, hold the lock.
  Multi multi_;

  // The rest belongs to the thread.
  Lane urgent_;
  Lane others_;
  std::multimap<Uptime, JobPtr> delayed_;
  absl::flat_hash_map<CURL*, JobPtr> in_flight_;
  Uptime last_reply_ = kLongAgo;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_DISPATCHER_H_
