#ifndef LODESTONE_CLIENT_AUTHENTICATOR_H_
#define LODESTONE_CLIENT_AUTHENTICATOR_H_

#include <atomic>
#include <future>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "client/credentials.h"
#include "client/identity.h"

namespace lodestone {

// Keeps an identity fresh: rereads files each minute, reruns an exec plugin
// ahead of its expiry, and does either after a 401. That work happens on a
// thread of its own, once at a time. Thread-safe.
class Authenticator {
 public:
  // How soon to call Poll() again after it gave null.
  static constexpr absl::Duration kPollInterval = absl::Milliseconds(10);

  // `credentials` must outlive this.
  explicit Authenticator(const Credentials& credentials,
                         Clock clock = SystemClock());
  ~Authenticator();

  // Never blocks. Gives the identity to use, or null while there is none and
  // one is being fetched, or the error that fetching has just ended in.
  absl::StatusOr<IdentityPtr> Poll();
  // The same, but it waits instead of giving null.
  absl::StatusOr<IdentityPtr> Await();

  // Reports that the server answered `identity` with 401. True if another may
  // be had, so that the request is worth repeating.
  bool Rejected(const IdentityPtr& identity);

 private:
  absl::StatusOr<Identity> Fetch() const;
  void Refresh();

  const Credentials& credentials_;
  const Clock clock_;
  std::atomic<bool> stopping_ = false;

  Mutex mutex_;
  IdentityPtr current_ ABSL_GUARDED_BY(mutex_);
  // When `current_` should be replaced, and when it must be.
  Uptime refresh_at_ ABSL_GUARDED_BY(mutex_) = kLongAgo;
  Uptime usable_until_ ABSL_GUARDED_BY(mutex_) = kLongAgo;
  // Spaces fetches out, whatever the plugin or the server says.
  Uptime next_fetch_ ABSL_GUARDED_BY(mutex_) = kLongAgo;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  bool fetching_ ABSL_GUARDED_BY(mutex_) = false;
  // Last, because destroying it waits for Refresh().
  std::future<void> refresh_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_AUTHENTICATOR_H_
