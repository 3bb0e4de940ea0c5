#ifndef LODESTONE_CLIENT_LEASE_H_
#define LODESTONE_CLIENT_LEASE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "client/api_client.h"

namespace lodestone {

struct LeaseOptions {
  std::string ns;
  std::string name;
  // Unlike that of any other process.
  std::string identity;
  // These are kube-scheduler's.
  absl::Duration duration = absl::Seconds(15);
  absl::Duration renew_deadline = absl::Seconds(10);
  absl::Duration renew_interval = absl::Seconds(2);
  // Called once, on any thread, if the Lease was held and is not any more.
  std::function<void()> on_lost;
};

// Whether a process of this host holds the Lease, and has renewed it in time.
// It blocks on one request.
absl::StatusOr<bool> IsHeldByHost(ApiClient& client, const LeaseOptions& lease,
                                  absl::string_view host);

// Stands for election on a thread of its own, and then keeps the Lease. It is
// never taken a second time. Thread-safe.
class Lease {
 public:
  // Makes its first try before it returns. `client` must outlive this.
  Lease(ApiClient& client, LeaseOptions options);
  ~Lease() { Stop(); }

  const std::string& identity() const { return options_.identity; }

  // Whether no other process can have taken the Lease by its rules. Ask before
  // each write.
  bool IsHeld() const;

  // Of a Lease that is held: whether its last holder did not give it up, and so
  // may have writes under way.
  bool WasAbandoned() const { return abandoned_; }

  // Ends the renewals, and lets a standby take over at once.
  void Release();

 private:
  void Run();
  void Stop();
  // Reads the Lease, and takes or renews it if it may.
  absl::Status Contend();
  // Writes this process, or else nobody, as the holder. It creates the Lease if
  // no version of it is known.
  absl::Status Write(bool hold, bool takes_over);

  ApiClient& client_;
  const LeaseOptions options_;
  std::atomic<bool> abandoned_ = false;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // From when the last successful renewal was sent.
  Uptime held_until_ ABSL_GUARDED_BY(mutex_) = kLongAgo;

  // The rest belongs to the thread, while that runs.
  bool leading_ = false;
  std::string version_;
  // When that version was first seen. Clocks differ, so the Lease's own times
  // are not believed.
  Uptime seen_at_;
  int64_t transitions_ = 0;
  std::string acquired_at_;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_LEASE_H_
