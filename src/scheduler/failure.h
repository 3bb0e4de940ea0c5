#ifndef LODESTONE_SCHEDULER_FAILURE_H_
#define LODESTONE_SCHEDULER_FAILURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/decision.h"

namespace lodestone {

// What a pod that gets no node is told.
struct Failure {
  bool operator==(const Failure&) const = default;

  // Of its PodScheduled condition. Both are empty if nothing is to be written.
  std::string reason;
  std::string message;
  // The rules that turned nodes down.
  std::vector<absl::string_view> rules;
};

// What came of looking for victims.
enum class Preemption : uint8_t { kNotFound, kUnderWay, kAwaited };

// In kube-scheduler's words. A pod that could not be judged gets the reason
// SchedulerError, for which no autoscaler adds nodes.
Failure DescribeFailure(Decision& decision, Preemption preemption);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_FAILURE_H_
