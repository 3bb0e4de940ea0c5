#include "cli/periodic.h"

#include <utility>

namespace lodestone {

Periodic::Periodic(absl::Duration interval, std::function<void()> task)
    : thread_([rest = absl::ToChronoNanoseconds(interval),
               task = std::move(task), stop = stop_.get_future()] {
        while (stop.wait_for(rest) == std::future_status::timeout) task();
      }) {}

Periodic::~Periodic() {
  stop_.set_value();
  thread_.join();
}

}  // namespace lodestone
