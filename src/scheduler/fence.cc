#include "scheduler/fence.h"

#include <functional>
#include <string>
#include <utility>

#include "absl/status/status.h"

namespace lodestone {
namespace {

constexpr int kMaxInFlight = 32;

}  // namespace

bool Fence::Advance(Transaction& transaction,
                    const std::function<void()>& on_reply) {
  while (!pods_.empty() && in_flight_ < kMaxInFlight) {
    Unchanged next = pods_.front();
    const PodPtr seen = transaction.FindPod(next.pod);
    const bool changed = !seen || !seen->pending ||
                         seen->pending->resource_version != next.version;
    if (!changed && transaction.now().uptime < next.due) break;
    pods_.pop_front();
    if (changed) continue;
    ++in_flight_;
    const StatusPatch patch{.condition_type = std::string(kRetryCondition),
                            .reason = "NewLeader",
                            .message = "another replica has taken over",
                            .resource_version = next.version};
    transaction.PatchStatus(
        next.pod, patch,
        [this, next, on_reply](Transaction& later,
                               const absl::Status& /*outcome*/) mutable {
          --in_flight_;
          next.due = later.now().uptime + kRetryInterval;
          pods_.push_back(std::move(next));
          on_reply();
        });
  }
  return pods_.empty() && in_flight_ == 0;
}

}  // namespace lodestone
