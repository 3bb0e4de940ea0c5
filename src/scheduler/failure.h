#ifndef LODESTONE_SCHEDULER_FAILURE_H_
#define LODESTONE_SCHEDULER_FAILURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/decider.h"
#include "engine/plan.h"

namespace lodestone {

// What a pod that gets no node is told.
struct Failure {
  // Whether it is worth a write to a pod that was told `earlier`. It is not if
  // only more stands in the way, as after a cordon.
  bool Outdates(const Failure& earlier, const Index& index) const;

  // Of its PodScheduled condition. Both are empty if nothing is to be written.
  // Autoscalers buy nodes for the reason Unschedulable, so a gang has it only
  // if nodes may help.
  std::string reason;
  std::string message;
  // The rules that turned nodes down.
  std::vector<absl::string_view> rules;
  // All that stands in the way on some node.
  std::vector<Reason> causes;
  // How many nodes a pod was tried on, or how many members of a gang would get
  // one.
  int64_t count = 0;
  // The pod that the message blames for taking the room, or null.
  PodPtr holder;
};

// In kube-scheduler's words. A pod that could not be judged gets the reason
// SchedulerError, for which no autoscaler adds nodes. Without `in_full`, the
// message leaves out why preemption does not help, which is slow to find.
Failure DescribeFailure(const Decider& decide, const Pod& pod, const Plan& plan,
                        bool in_full);
Failure DescribeFailure(const Decider& decide, const Gang& gang,
                        const Plan& plan);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_FAILURE_H_
