#ifndef LODESTONE_CLI_OUTPUT_PROGRESS_H_
#define LODESTONE_CLI_OUTPUT_PROGRESS_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/periodic.h"

namespace lodestone {

// A line on standard error that tells how long work is going, and is wiped
// afterwards. It appears only on a terminal, and only if a step proves slow.
class Progress {
 public:
  ~Progress() { Clear(); }

  // Ends the last step and begins another, such as "Listing pods".
  void Begin(const std::string& step);
  void BeginReading(const std::string& path) {
    Begin("Reading " + (path == "-" ? "standard input" : path));
  }
  // Counts one more of the step's items.
  void Tick() { count_.fetch_add(1, std::memory_order_relaxed); }
  void Clear();

 private:
  std::atomic<int64_t> count_ = 0;
  // Belongs to `painter_` while that runs.
  bool shown_ = false;
  std::optional<Periodic> painter_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_OUTPUT_PROGRESS_H_
