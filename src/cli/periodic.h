#ifndef LODESTONE_CLI_PERIODIC_H_
#define LODESTONE_CLI_PERIODIC_H_

#include <functional>
#include <future>
#include <thread>

#include "absl/time/time.h"

namespace lodestone {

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

#endif  // LODESTONE_CLI_PERIODIC_H_
