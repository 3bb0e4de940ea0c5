#include "scheduler/waker.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "rules/framework/clauses.h"
#include "scheduler/plan.h"

namespace lodestone {
namespace {

// Each round is followed by a rest of this many times its length.
constexpr int kRestFactor = 4;
// How often rules that relax, and victims that do not leave, are looked at.
constexpr absl::Duration kTimedRoundInterval = absl::Seconds(1);
// As in kube-scheduler, a pod is tried again after this long whatever happens.
constexpr absl::Duration kLongestWait = absl::Minutes(5);

}  // namespace

bool Waker::Step(Transaction& transaction) {
  const Uptime began = transaction.now().uptime;
  if (due_.empty() && began >= rest_until_) BeginRound(transaction);
  if (due_.empty()) return false;
  PodQueue::Group* group = queue_.FindGroup(due_.back());
  due_.pop_back();
  if (group) Review(*group, transaction);
  const Uptime ended = transaction.options().clock().uptime;
  rest_until_ =
      std::max(rest_until_, began) + (kRestFactor + 1) * (ended - began);
  return true;
}

void Waker::BeginRound(const Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  restate_ = std::exchange(restate_next_, false);
  const bool changed =
      std::exchange(version_, transaction.version()) != transaction.version() ||
      restate_;
  if (!changed && now < next_timed_round_) return;
  next_timed_round_ = now + kTimedRoundInterval;
  std::vector<std::tuple<int32_t, int64_t, const PodQueue::Likeness*>> order;
  for (const auto& [likeness, group] : queue_.groups()) {
    const QueuedPod& first = group.first();
    const bool timed =
        HasStrictPreferences(*first.pod->spec) || !first.nominated.empty() ||
        (!first.waits_with_gang && now - group.since >= kLongestWait);
    if (changed || timed)
      order.emplace_back(first.pod->spec->priority,
                         -static_cast<int64_t>(first.order), &likeness);
  }
  std::ranges::sort(order);
  for (const auto& [priority, age, likeness] : order) due_.push_back(*likeness);
}

void Waker::Review(PodQueue::Group& group, Transaction& transaction) {
  QueuedPod& first = group.first();
  if (first.waits_with_gang) return gangs_.Review(group, transaction);
  const PodPtr pod = first.pod;
  Decision decision = transaction.Decide(*pod);
  const Plan plan = PlanFor(first, decision, transaction);
  if (plan.node || plan.eviction ||
      (!first.nominated.empty() && !plan.awaits_victims))
    return queue_.Move(first, QueuedPod::State::kActive);
  const bool overdue = transaction.now().uptime - group.since >= kLongestWait;
  if (!overdue &&
      (!restate_ || plan.awaits_victims ||
       DescribeFailure(decision, Preemption::kNotFound) == group.failure))
    return;
  // The group ends with its last pod.
  for (const auto& [order, entry] : std::map(group.pods))
    queue_.Move(*entry, QueuedPod::State::kActive);
}

}  // namespace lodestone
