#include "scheduler/planner.h"

#include <algorithm>
#include <utility>

#include "index/time_budget.h"

namespace lodestone {
namespace {

// A slow task rests this many times as long as it was planned.
constexpr int kSlowRestFactor = 4;
// After even the confirmation of its plan has used up a transaction.
constexpr absl::Duration kRestAfterOverrun = absl::Seconds(10);

std::optional<Gang> GangOf(const Index& index, const Planner::Task& task) {
  return task.likeness.spec ? std::nullopt
                            : std::optional(Gang::Of(index, task.pods));
}

Planner::Result MakePlan(const Decider& decide, const Planner::Task& task,
                         Planner::Detail detail) {
  const std::optional<Gang> gang = GangOf(decide.index, task);
  const PodPtr& pod = task.pods.front();
  Planner::Result result{gang ? PlanGang(decide, *gang, task.options)
                              : PlanPod(decide, pod, task.options)};
  if (result.plan.action != Plan::Action::kPlace &&
      detail != Planner::Detail::kNone && !decide.index.OutOfTime())
    result.failure = gang ? DescribeFailure(decide, *gang, result.plan)
                          : DescribeFailure(decide, *pod, result.plan,
                                            detail == Planner::Detail::kFull);
  return result;
}

std::optional<Planner::Result> PlanQuickly(const Planner::Task& task,
                                           Planner::Detail detail,
                                           Transaction& transaction) {
  const Decider decide = transaction.decider();
  const TimeBudget budget(decide.index, [&transaction] {
    return transaction.Elapsed() >= Planner::kQuick;
  });
  Planner::Result result = MakePlan(decide, task, detail);
  return decide.index.OutOfTime() ? std::nullopt
                                  : std::optional(std::move(result));
}

bool AsksTheSame(const Planner::Task& a, const Planner::Task& b) {
  return a.options.may_gather == b.options.may_gather &&
         a.options.nomination == b.options.nomination &&
         std::ranges::equal(
             a.pods, b.pods, [](const PodPtr& one, const PodPtr& other) {
               return one->name == other->name && one->uid == other->uid &&
                      LooksAlike(*one, *other);
             });
}

// Those of other preemptors on its node count too: until they go, they take the
// room that was made for this pod.
bool AreVictimsLeaving(const QueuedPod& entry, const Transaction& transaction) {
  const Index& index = transaction.index();
  const auto awaits = [&](const Pod* pod) {
    return transaction.StateOfVictims(*pod) == VictimState::kLeaving;
  };
  const std::optional<NodeId> node = index.nodes().Find(entry.nominated.view());
  return awaits(entry.pod.get()) ||
         (node &&
          std::ranges::any_of(index.nodes()[*node].pods, [&](const Pod* pod) {
            return index.held().contains(pod) && awaits(pod);
          }));
}

Planner::Result TooSlow() {
  return {.failure = {"SchedulerError",
                      "Lodestone cannot judge the pod's rules in time. Give it "
                      "fewer terms, or narrower selectors."}};
}

}  // namespace

Planner::Task Planner::Task::For(const QueuedPod& entry,
                                 const Transaction& transaction) {
  const bool has_evicted = AreVictimsLeaving(entry, transaction);
  const Reservation* hold = transaction.FindReservation(RefOf(*entry.pod));
  const bool is_patient =
      hold && transaction.now().uptime - hold->since < kLongestWait;
  return {PodQueue::LikenessOf(entry),
          {entry.pod},
          {.nomination = Nomination{entry.nominated, has_evicted, is_patient}}};
}

std::optional<Planner::Result> Planner::PlanNow(const Task& task, Detail detail,
                                                Transaction& transaction) {
  if (IsSlow(task.likeness)) return std::nullopt;
  std::optional<Result> result = PlanQuickly(task, detail, transaction);
  if (!result) slow_[task.likeness].task = task;
  return result;
}

std::optional<Planner::Result> Planner::Get(const Task& task,
                                            Transaction& transaction) {
  if (std::optional<Result> result = PlanNow(task, Detail::kFull, transaction))
    return result;
  Slow& slow = slow_.at(task.likeness);
  slow.task = task;
  slow.wanted = true;
  std::optional<Finished> finished = std::exchange(slow.finished, std::nullopt);
  if (!finished || !AsksTheSame(finished->task, task)) return std::nullopt;

  Plan& plan = finished->result.plan;
  if (plan.action == Plan::Action::kEvict &&
      finished->version != transaction.version()) {
    // Room may have come since, and looking for that alone may be quick.
    Task gentle = task;
    gentle.options.may_evict = false;
    if (auto placed = PlanQuickly(gentle, Detail::kNone, transaction);
        placed && placed->plan.action == Plan::Action::kPlace)
      return placed;
  }
  const std::optional<Gang> gang = GangOf(transaction.index(), task);
  const bool confirmed = ConfirmPlan(
      transaction.decider(), gang ? &*gang : nullptr, task.options, plan);
  if (transaction.index().OutOfTime()) {
    slow.not_before = transaction.now().uptime + kRestAfterOverrun;
    return TooSlow();
  }
  if (!confirmed) return std::nullopt;
  // A change since may have made room.
  slow.wanted = plan.action != Plan::Action::kPlace &&
                plan.action != Plan::Action::kEvict &&
                finished->version != transaction.version();
  // The next replica need not wait.
  if (plan.action == Plan::Action::kPlace)
    slow.not_before = transaction.now().uptime;
  if (!slow.wanted && finished->taken < kQuick / 2) slow_.erase(task.likeness);
  return std::move(finished->result);
}

std::optional<Planner::Finished> Planner::TakeDue(
    const Transaction& transaction) {
  absl::erase_if(slow_, [&](const auto& each) {
    return !queue_.FindGroup(each.first) &&
           !queue_.Find(RefOf(*each.second.task.pods.front()));
  });
  Slow* next = nullptr;
  for (auto& [likeness, slow] : slow_) {
    if (slow.wanted && slow.not_before <= transaction.now().uptime &&
        (!next || slow.not_before < next->not_before))
      next = &slow;
  }
  if (!next || !transaction.Ready().ok()) return std::nullopt;
  next->wanted = false;
  return Finished{.task = next->task, .version = transaction.version()};
}

bool Planner::PlanSlowly(const std::stop_token& stop) {
  std::optional<Finished> job = engine_.Transact(
      [&](Transaction& transaction) { return TakeDue(transaction); });
  if (!job) {
    replica_.FreeIfIdle();
    return false;
  }
  const Clock& clock = engine_.options().clock;
  const absl::Status asked = replica_.Ask(stop, [&](View& view) {
    const Uptime began = clock().uptime;
    job->result = MakePlan(view.decider(), job->task, Detail::kFull);
    if (view.index().OutOfTime()) job->result = TooSlow();
    job->taken = clock().uptime - began;
  });
  engine_.Transact([&](Transaction& transaction) {
    const auto slow = slow_.find(job->task.likeness);
    if (slow == slow_.end() || stop.stop_requested()) return;
    slow->second.wanted |= !asked.ok();
    if (!asked.ok()) return;
    QueuedPod* entry = queue_.Find(RefOf(*job->task.pods.front()));
    if (PodQueue::Group* group = queue_.FindGroup(slow->first);
        group && (!entry || !group->pods.contains(entry->order)))
      entry = &group->first();
    if (entry && entry->state == QueuedPod::State::kUnschedulable)
      queue_.Move(*entry, QueuedPod::State::kActive);
    slow->second.not_before =
        transaction.now().uptime + kSlowRestFactor * job->taken;
    slow->second.finished = std::move(job);
  });
  return true;
}

}  // namespace lodestone
