#ifndef LODESTONE_SERVER_WORKER_H_
#define LODESTONE_SERVER_WORKER_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"

namespace lodestone {

// Runs slow requests in order on a thread of its own, away from the threads
// that serve the scheduler. Thread-safe.
class Worker {
 public:
  static constexpr size_t kMaxWaiting = 16;

  // `tasks` is a plural noun, for the error.
  explicit Worker(absl::string_view tasks);

  // Runs what is still waiting.
  ~Worker();

  // ResourceExhausted, and `task` is dropped, if too many are waiting.
  absl::Status Submit(std::function<void()> task);

 private:
  // Waits for a task. Empty once there will be no more.
  std::function<void()> Next();

  const std::string tasks_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> waiting_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_WORKER_H_
