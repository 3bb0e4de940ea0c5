#include "rebalance/violation_ages.h"

namespace lodestone {

void ViolationAges::BeginLook(Uptime now) {
  now_ = now;
  seen_before_ = std::exchange(seen_, {});
  absl::erase_if(rounds_, [&](const auto& entry) {
    return now - entry.second.began > 3 * longest_wait_;
  });
}

bool ViolationAges::See(const Pod& pod, const WorkloadId& workload) {
  const std::pair key(pod.FullName(), pod.uid);
  const auto before = seen_before_.find(key);
  const Uptime since = before == seen_before_.end() ? now_ : before->second;
  seen_[key] = since;
  return now_ - since >= RoundFor(workload, since).wait;
}

void ViolationAges::NoteMoved(const Pod& pod, const WorkloadId& workload) {
  const Round round = RoundFor(workload, seen_.at({pod.FullName(), pod.uid}));
  rounds_[workload] = round;
}

ViolationAges::Round ViolationAges::RoundFor(const WorkloadId& workload,
                                             Uptime since) const {
  const auto last = rounds_.find(workload);
  if (last == rounds_.end()) return {now_, first_wait_};
  if (since <= last->second.began) return last->second;
  return {now_, std::min(2 * last->second.wait, longest_wait_)};
}

}  // namespace lodestone
