#include "scheduler/gang_attempts.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "rules/framework/claims.h"
#include "rules/framework/device_claims.h"
#include "scheduler/failure.h"

namespace lodestone {
namespace {

using State = QueuedPod::State;
using Phase = Reservation::Phase;

// Most gangs are complete sooner than this, and are then spared a write to each
// member.
constexpr absl::Duration kAssemblyTime = absl::Seconds(1);

// After so many failed Bindings, a member tries another node.
constexpr int kTriesPerNode = 3;

bool HasPhase(const Transaction& transaction, const Pod& pod, Phase phase) {
  const Reservation* reservation = transaction.FindReservation(RefOf(pod));
  return reservation && reservation->phase == phase;
}

bool HasJustEnough(const Index& index, const Pod& member) {
  return std::ssize(index.gangs().Of(member).pending) ==
         MinPodsOf(index, member);
}

// Copies, as releasing a pod frees it.
std::vector<Pod> CopiesOf(const absl::flat_hash_set<const Pod*>& pods) {
  std::vector<Pod> copies;
  copies.reserve(pods.size());
  for (const Pod* pod : pods) copies.push_back(*pod);
  return copies;
}

// Keeps no more stand-ins than the gang lacks members. Those whose nodes
// members have taken go first.
void DropStandIns(const Pod& member, const absl::flat_hash_set<Symbol>& taken,
                  Transaction& transaction) {
  const GangTable::Members& members = transaction.index().gangs().Of(member);
  const int64_t lacking =
      members.placed.empty() ? 0 : MembersLacking(transaction.index(), member);
  std::vector<Pod> held = CopiesOf(members.held);
  std::erase_if(held, [](const Pod& pod) { return !IsStandIn(pod); });
  std::ranges::partition(
      held, [&](const Pod& pod) { return !taken.contains(pod.node_name); });
  for (int64_t i = std::max<int64_t>(lacking, 0); i < std::ssize(held); ++i)
    transaction.Release(held[i]);
}

std::optional<NodeId> BestJudged(Decision& decision, const NodeSet& nodes) {
  Findings findings = decision.FindFeasible(nodes);
  findings.RejectUnjudged();
  return decision.Choose(findings);
}

}  // namespace

bool GangAttempts::Begin(QueuedPod& entry, Transaction& transaction) {
  const PodPtr pod = entry.pod;
  entry.waits_with_gang = false;
  if (!transaction.options().KeepsGangOf(*pod->spec) ||
      !transaction.CheckUnbound(RefOf(*pod)).ok())
    return false;
  if (HasPhase(transaction, *pod, Phase::kReserved)) {
    Proceed(entry, transaction);
    return true;
  }
  const Index& index = transaction.index();
  entry.waits_with_gang = !IsWhole(index, *pod);
  if (!entry.waits_with_gang) return false;
  // Planning for each arrival would take time by the square of the gang's size.
  const PodQueue::Group* group = queue_.FindGroup(PodQueue::LikenessOf(entry));
  if (group && group->first().order < entry.order &&
      !HasJustEnough(index, *pod)) {
    queue_.Park(entry);
    replan_();
  } else {
    Attempt(*pod, transaction);
  }
  return true;
}

void GangAttempts::Review(PodQueue::Group& group, Transaction& transaction) {
  const PodPtr member = group.first().pod;
  // A webhook call can reserve a node for any pod.
  const bool waits = !transaction.FindReservation(RefOf(*member)) ||
                     HasPhase(transaction, *member, Phase::kHeld);
  // Pods that are ahead in the queue get their turn first.
  if (waits && !IsWhole(transaction.index(), *member) &&
      !queue_.HasActiveAhead(group.first()))
    return Attempt(*member, transaction);
  for (const auto& [order, entry] : std::map(group.pods))
    queue_.Move(*entry, State::kActive);
}

void GangAttempts::NoteArrived(const Pod& pod, const Index& index) {
  if (PodQueue::Group* group = queue_.FindGroup(Likeness::OfGang(pod));
      group && HasJustEnough(index, pod))
    queue_.Move(group->first(), State::kActive);
}

void GangAttempts::NoteLost(const Pod& pod, Transaction& transaction) {
  const Index& index = transaction.index();
  const std::optional<NodeId> node = index.nodes().Find(pod.node_name.view());
  if (node && !pod.preempted && !index.gangs().Of(pod).placed.empty() &&
      !IsWhole(index, pod))
    transaction.HoldFor(*StandInFor(pod), *node, kStandInTime);
  if (index.gangs().Of(pod).placed.empty()) DropStandIns(pod, {}, transaction);
}

GangAttempts::Entries GangAttempts::Waiting(const Pod& member,
                                            const Transaction& transaction) {
  Entries entries;
  for (const Pod* pod : transaction.index().gangs().Of(member).pending) {
    QueuedPod* entry = queue_.Find(RefOf(*pod));
    if (!entry || entry->state == State::kGated) continue;
    const Reservation* reservation = transaction.FindReservation(RefOf(*pod));
    if (reservation && reservation->phase != Phase::kHeld) continue;
    // It waited alone while its gang was whole.
    if (entry->state == State::kUnschedulable && !entry->waits_with_gang)
      queue_.Move(*entry, State::kActive);
    entry->waits_with_gang = true;
    entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, &QueuedPod::order);
  return entries;
}

void GangAttempts::Attempt(const Pod& member, Transaction& transaction) {
  const Entries entries = Waiting(member, transaction);
  const GangTable::Members& members = transaction.index().gangs().Of(member);
  Planner::Task task{Likeness::OfGang(member)};
  for (const QueuedPod* entry : entries) task.pods.push_back(entry->pod);
  const Gathering::Rank rank(RankOfGang(transaction.index(), member),
                             entries.front()->order);
  task.options = gathering_.Permit(member, rank, transaction);
  task.options.nomination = {
      .has_evicted = std::ranges::any_of(members.held, [&](const Pod* held) {
        return transaction.StateOfVictims(*held) == VictimState::kLeaving;
      })};
  const std::optional<Planner::Result> result = planner_.Get(task, transaction);
  if (!result) {
    const PodQueue::Group* group = queue_.FindGroup(task.likeness);
    return Wait(entries, group ? group->failure : Failure(), kAssemblyTime,
                transaction);
  }

  const auto& [plan, failure] = *result;
  // A gang that waits must not keep the devices of an earlier try.
  if (plan.action != Plan::Action::kPlace &&
      plan.action != Plan::Action::kAwaitVictims &&
      std::ranges::count_if(task.pods, [&](const PodPtr& pod) {
        return attempts_.FreeDevices(*pod, transaction);
      }) > 0)
    return Wait(entries, failure, kAssemblyTime, transaction);
  if (attempts_.YieldsDevices(plan, entries, transaction)) return;
  const bool has_obstacle =
      plan.action == Plan::Action::kNothing && !plan.shortfall;
  if (!has_obstacle) attempts_.CountDecision(member, failure, transaction);
  const bool gathers = gathering_.Follow(task.pods.front(), rank, plan,
                                         transaction.now().uptime);
  if (gathers && task.options.outranked)
    Hold({}, Waiting(*task.options.outranked, transaction), transaction);
  if (plan.action != Plan::Action::kAwaitVictims)
    Hold(gathers ? plan : Plan(), entries, transaction);
  if (plan.action == Plan::Action::kPlace)
    return Reserve(plan, entries, transaction);
  for (size_t i = 0;
       plan.action == Plan::Action::kEvict && i < plan.assignments.size(); ++i)
    attempts_.Preempt(queue_.Find(RefOf(*plan.assignments[i].pod)),
                      plan.assignments[i], transaction);
  Wait(entries, failure, has_obstacle ? kAssemblyTime : absl::ZeroDuration(),
       transaction);
}

void GangAttempts::Reserve(const Plan& plan, const Entries& entries,
                           Transaction& transaction) {
  for (QueuedPod* entry : entries) queue_.Move(*entry, State::kActive);
  absl::flat_hash_set<Symbol> taken;
  for (const auto& [pod, name, victims] : plan.assignments) {
    const NodeId node = transaction.index().nodes().Find(name.view()).value();
    if (IsStandIn(*pod)) {
      transaction.HoldFor(*pod, node, kStandInTime);
      continue;
    }
    taken.insert(name);
    QueuedPod& entry = *queue_.Find(RefOf(*pod));
    // Volumes and devices are taken at once, in the order of the plan.
    if (MayTakeClaims(transaction.index().objects(), *pod)) {
      attempts_.Reserve(entry, name, transaction);
    } else {
      transaction.Reserve(*entry.pod, node);
      queue_.Move(entry, State::kReserved);
    }
  }
  DropStandIns(*entries.front()->pod, taken, transaction);
  // Other pods may come to rely on the members, so as many as can be are bound
  // before anything can displace them.
  for (QueuedPod* entry : entries) {
    if (entry->state == State::kReserved && attempts_.window().has_room())
      attempts_.Reserve(
          *entry,
          Symbol(transaction.FindReservation(RefOf(*entry->pod))->node()),
          transaction);
  }
}

void GangAttempts::Hold(const Plan& plan, const Entries& entries,
                        Transaction& transaction) {
  // Members that differ only in name can have each other's places.
  const auto kind_of = [](const Pod& pod) {
    return std::pair(pod.spec, pod.claims);
  };
  absl::flat_hash_map<decltype(kind_of(Pod())), std::multiset<Symbol>> places;
  for (const Plan::Assignment& each : plan.assignments) {
    if (!IsStandIn(*each.pod)) places[kind_of(*each.pod)].insert(each.node);
  }
  // A hold that is made again would count as a change, and cost a write.
  Entries others = entries;
  std::erase_if(others, [&](const QueuedPod* entry) {
    return HasPhase(transaction, *entry->pod, Phase::kHeld) &&
           places[kind_of(*entry->pod)].extract(entry->held);
  });
  for (QueuedPod* entry : others) {
    std::multiset<Symbol>& left = places[kind_of(*entry->pod)];
    entry->nominated = Symbol();
    entry->held = left.empty() ? Symbol() : left.extract(left.begin()).value();
    if (entry->held.empty()) {
      transaction.Release(*entry->pod);
    } else {
      transaction.Hold(
          *entry->pod,
          transaction.index().nodes().Find(entry->held.view()).value());
    }
  }
}

void GangAttempts::Wait(const Entries& entries, Failure failure,
                        absl::Duration quiet, Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  const absl::Duration interval = RetellInterval(std::ssize(entries));
  for (QueuedPod* entry : entries) {
    if (entry->state == State::kBackoff) continue;
    if (entry->state != State::kUnschedulable) queue_.Park(*entry);
    const PendingStatus& status = *entry->pod->pending;
    if (status.nominated_node != entry->nominated) {
      queue_.SetDeadline(*entry, now);
    } else if (failure.Outdates(entry->told, transaction.index()) ||
               status.held_node != entry->held ||
               status.failure_reason.empty() ||
               now - entry->told_at >= kLongestWait) {
      queue_.SetDeadline(*entry, std::max(entry->arrived + quiet,
                                          entry->written_at + interval));
    }
  }
  if (PodQueue::Group* group =
          queue_.FindGroup(Likeness::OfGang(*entries.front()->pod))) {
    group->failure = std::move(failure);
    group->since = now;
  }
}

void GangAttempts::Proceed(QueuedPod& entry, Transaction& transaction) {
  const PodPtr pod = entry.pod;
  const Index& index = transaction.index();
  const auto& placed = index.gangs().Of(*pod).placed;
  if (!IsWhole(index, *pod) && !pod->spec->gang.goes_first &&
      MembersSucceeded(index, *pod) == 0 &&
      transaction.AreOnlyReserved(placed)) {
    // It has lost a member before any was bound, so it starts over.
    for (const Pod& member : CopiesOf(placed)) {
      transaction.Release(member);
      if (QueuedPod* other = queue_.Find(RefOf(member)))
        queue_.Move(*other, State::kActive);
    }
    transaction.Release(*pod);
    return Attempt(*pod, transaction);
  }

  Decision decision = transaction.Decide(*pod);
  const Reservation& reservation = *transaction.FindReservation(RefOf(*pod));
  std::optional<NodeId> node = index.nodes().Find(reservation.node().view());
  const NodeSet own = node ? NodeSet::Of(*node) : NodeSet();
  if (reservation.needs_check || entry.errors > 0 || pod->claims ||
      MayUseDevices(index.objects(), *pod)) {
    // Another gang may be waiting for the same node to come free.
    const Savepoint without_holds(decision.index());
    for (const Pod* held : index.held()) decision.index().Lift(*held);
    if (decision.Check(AllRules(), own).Judged().empty()) node.reset();
  }
  if (!node || (entry.errors > 0 && entry.errors % kTriesPerNode == 0)) {
    if (const std::optional<NodeId> other =
            BestJudged(decision, index.nodes().all() - own))
      node = other;
  }
  if (!node) {
    transaction.Release(*pod);
    return attempts_.BackOff(
        entry, absl::AbortedError("its node no longer fits"), transaction);
  }
  attempts_.Reserve(entry, index.nodes()[*node].name, transaction);
}

}  // namespace lodestone
