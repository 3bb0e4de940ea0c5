#include "scheduler/waker.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

// Each round is followed by a rest of this many times its length.
constexpr int kRestFactor = 4;
// How often rules that relax, and victims that do not leave, are looked at.
constexpr absl::Duration kTimedRoundInterval = absl::Seconds(1);
constexpr absl::Duration kLongestTurn = absl::Milliseconds(200);

}  // namespace

void Waker::NoteGone(const Pod& pod, const Index& index) {
  const std::optional<NodeId> node =
      index.held().empty() ? std::nullopt
                           : index.nodes().Find(pod.node_name.view());
  if (!node) return;
  for (const Pod* other : index.nodes()[*node].pods) {
    const QueuedPod* entry =
        index.held().contains(other) ? queue_.Find(RefOf(*other)) : nullptr;
    if (entry && !entry->waits_with_gang)
      AskAgain(PodQueue::LikenessOf(*entry));
  }
}

bool Waker::Step(Transaction& transaction) {
  const Uptime began = transaction.now().uptime;
  if (due_.empty() && began >= rest_until_) BeginRound(transaction);
  const bool is_long = rest_until_ - began > kRestFactor * kLongestTurn;
  if (due_.empty() || (is_long && queue_.HasNext())) return false;
  PodQueue::Group* group = queue_.FindGroup(due_.back());
  due_.pop_back();
  if (group) Review(*group, transaction);
  rest_until_ =
      std::max(rest_until_, began) + (kRestFactor + 1) * transaction.Elapsed();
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
  std::vector<std::tuple<int32_t, int64_t, const Likeness*>> order;
  for (const auto& [likeness, group] : queue_.groups()) {
    const QueuedPod& first = group.first();
    // One that has just preempted is asked about when a victim has gone.
    const Reservation* hold =
        first.nominated.empty() || first.waits_with_gang
            ? nullptr
            : transaction.FindReservation(RefOf(*first.pod));
    if (hold && now - hold->since < kTimedRoundInterval &&
        transaction.StateOfVictims(*first.pod) == VictimState::kLeaving)
      continue;
    const bool timed =
        HasStrictPreferences(*first.pod->spec) || !first.nominated.empty() ||
        now - group.since >= kLongestWait || group.outdated_since != kNever ||
        (first.waits_with_gang && gangs_.IsDue(*first.pod, now));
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
  // Holds come and go with pods, and its condition tells of them.
  const bool tells_of_holds =
      first.nominated.empty() &&
      (!transaction.index().held().empty() ||
       !transaction.index().pinned().empty() ||
       std::ranges::count(group.failure.causes, &kRoomIsHeld, &Reason::cause) >
           0);
  const bool restate =
      restate_ || group.outdated_since != kNever || tells_of_holds;
  const std::optional<Planner::Result> result = planner_.PlanNow(
      Planner::Task::For(first, transaction),
      restate ? Planner::Detail::kCauses : Planner::Detail::kNone, transaction);
  const Plan::Action idle = first.nominated.empty()
                                ? Plan::Action::kNothing
                                : Plan::Action::kAwaitVictims;
  const Uptime now = transaction.now().uptime;
  // What passes quickly is not worth a write to each pod.
  const bool outdated =
      result && restate &&
      result->failure.Outdates(group.failure, transaction.index());
  group.outdated_since =
      outdated ? std::min(group.outdated_since, now) : kNever;
  if (!result || result->plan.action != idle ||
      now - group.since >= kLongestWait ||
      now - group.outdated_since >=
          RetellInterval(queue_.Count(QueuedPod::State::kUnschedulable))) {
    // What the group knows is not to be given to the pod.
    group.version = 0;
    queue_.Move(first, QueuedPod::State::kActive);
  }
}

}  // namespace lodestone
