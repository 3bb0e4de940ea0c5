// What `serve` asks of the operating system.

#ifndef LODESTONE_CLI_SERVE_PROCESS_H_
#define LODESTONE_CLI_SERVE_PROCESS_H_

#include <functional>
#include <future>
#include <thread>

#include "absl/time/time.h"

namespace lodestone {

// Sets up the allocator and the limit on descriptors for a server that lives
// long. Call it before any thread starts.
void TuneProcess();

// Hands freed memory back, as after reading large files.
void ReleaseFreeMemory();

// From now on the first SIGTERM or SIGINT only ends AwaitStopSignal(). If the
// same signal comes again, it ends the process.
void CatchStopSignals();
void AwaitStopSignal();

// Calls `task` on a thread of its own, resting for `interval` before each call,
// until it is destroyed.
class Periodic {
 public:
  Periodic(absl::Duration interval, std::function<void()> task);
  ~Periodic();

 private:
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_SERVE_PROCESS_H_
