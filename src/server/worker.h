#ifndef LODESTONE_SERVER_WORKER_H_
#define LODESTONE_SERVER_WORKER_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <thread>

#include "absl/status/status.h"
#include "base/mutex.h"

namespace lodestone {

// Runs slow requests in order on a thread of its own, away from the threads
// that serve the scheduler. Thread-safe.
class Worker {
 public:
  static constexpr size_t kMaxWaiting = 16;

  Worker();
  // Runs what is still waiting.
  ~Worker();

  // ResourceExhausted, and `task` is dropped, if too many are waiting.
  absl::Status Submit(std::function<void()> task);

 private:
  // Waits for a task. Empty once there will be no more.
  std::function<void()> Next();

  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> waiting_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_WORKER_H_
