#include "scheduler/gang_attempts.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/failure.h"

namespace lodestone {
namespace {

using State = QueuedPod::State;
using Phase = Reservation::Phase;

// How long a place is kept for a member that is yet to be created. A Job
// replaces a failed pod after ten seconds.
constexpr absl::Duration kStandInTime = absl::Seconds(20);
// Most gangs are complete sooner than this, and are then spared a write to each
// member.
constexpr absl::Duration kAssemblyTime = absl::Seconds(1);
// A gang's members are told something new no more often than this, and those of
// a large gang less often.
constexpr absl::Duration kRetellInterval = absl::Seconds(2);
constexpr absl::Duration kRetellTimePerMember = absl::Milliseconds(20);
// After so many failed Bindings, a member tries another node.
constexpr int kTriesPerNode = 3;

bool HasPhase(const Transaction& transaction, const Pod& pod, Phase phase) {
  const Reservation* reservation = transaction.FindReservation(RefOf(pod));
  return reservation && reservation->phase == phase;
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
      members.placed.empty()
          ? 0
          : MinPodsOf(transaction.index(), member).value_or(0) -
                std::ssize(members.placed);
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

Failure Unschedulable(std::string message) {
  return {"Unschedulable", std::move(message), {"Gang"}};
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
  const bool completes =
      std::ssize(index.gangs().Of(*pod).pending) == MinPodsOf(index, *pod);
  if (!completes && queue_.FindGroup(PodQueue::LikenessOf(entry))) {
    queue_.Park(entry);
    replan_();
  } else {
    Plan(*pod, transaction);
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
    return Plan(*member, transaction);
  for (const auto& [order, entry] : std::map(group.pods))
    queue_.Move(*entry, State::kActive);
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
    if (!reservation || reservation->phase == Phase::kHeld)
      entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, &QueuedPod::order);
  return entries;
}

void GangAttempts::Plan(const Pod& member, Transaction& transaction) {
  const Entries entries = Waiting(member, transaction);
  const Index& index = transaction.index();
  std::vector<PodPtr> pods;
  int64_t created = member.created;
  for (const QueuedPod* entry : entries)
    created = std::min(created, pods.emplace_back(entry->pod)->created);
  const Gang gang = Gang::Of(index, std::move(pods));
  if (gatherer_ &&
      (gatherer_->gang() == member.gang() ||
       std::ranges::all_of(index.gangs().Of(*gatherer_).held,
                           [](const Pod* pod) { return IsStandIn(*pod); })))
    gatherer_ = nullptr;
  if (gang.obstacle != Gang::Obstacle::kNone) {
    Hold({}, entries, transaction);
    const bool unjudged = gang.obstacle == Gang::Obstacle::kNotJudged;
    return Wait(entries,
                unjudged ? Failure{"SchedulerError", gang.why}
                         : Unschedulable(gang.why),
                kAssemblyTime, transaction);
  }

  const Rank rank(-int64_t{gang.priority}, !gang.started, created,
                  entries.front()->order);
  const bool may_gather = !gatherer_ || rank < gatherer_rank_;
  const bool awaits_victims =
      std::ranges::any_of(entries, [&](const QueuedPod* entry) {
        return AwaitsVictims(*entry, transaction);
      });
  std::optional<GangPlan> fitting;
  std::optional<GangPlan> preempting;
  std::optional<GangPlan> gathering;
  GangShortfall shortfall;
  {
    GangPlanner planner(transaction.decider(), gang, IfUnjudged::kReject,
                        may_gather ? gatherer_.get() : nullptr);
    fitting = planner.Fit();
    if (!fitting) shortfall = planner.Explain();
    if (!fitting && !awaits_victims && !shortfall.is_unjudged) {
      if (transaction.live()) preempting = planner.Preempt();
      if (!preempting && may_gather) gathering = planner.Gather();
    }
  }
  attempts_.CountDecision(member, fitting.has_value(), transaction);
  if (fitting) return Reserve(*fitting, entries, transaction);
  if (preempting) {
    Preempt(*preempting, entries, transaction);
  } else if (!awaits_victims) {
    if (gathering && gatherer_)
      Hold({}, Waiting(*gatherer_, transaction), transaction);
    Hold(gathering.value_or(GangPlan()), entries, transaction);
    if (gathering) gatherer_ = entries.front()->pod;
    if (gathering) gatherer_rank_ = rank;
  }
  Failure failure = Unschedulable(shortfall.ToString(/*discreet=*/true));
  if (shortfall.is_unjudged) {
    Decision decision = transaction.Decide(*shortfall.member);
    failure = DescribeFailure(decision, Preemption::kNotFound);
  }
  Wait(entries, failure, absl::ZeroDuration(), transaction);
}

void GangAttempts::Reserve(const GangPlan& plan, const Entries& entries,
                           Transaction& transaction) {
  Hold({}, entries, transaction);
  for (QueuedPod* entry : entries) queue_.Move(*entry, State::kActive);
  absl::flat_hash_set<Symbol> taken;
  for (const auto& [pod, node, victims] : plan.assignments) {
    if (IsStandIn(*pod)) {
      transaction.HoldFor(*pod, node, kStandInTime);
    } else {
      transaction.Reserve(*pod, node);
      taken.insert(transaction.index().nodes()[node].name);
    }
  }
  DropStandIns(*entries.front()->pod, taken, transaction);
}

void GangAttempts::Preempt(const GangPlan& plan, const Entries& entries,
                           Transaction& transaction) {
  Hold({}, entries, transaction);
  QueuedPod* last = entries.front();
  for (const auto& [pod, node, victims] : plan.assignments) {
    if (IsStandIn(*pod)) {
      transaction.HoldFor(*pod, node, kStandInTime);
      attempts_.Evict(*last, *pod, {node, victims}, transaction);
    } else {
      last = queue_.Find(RefOf(*pod));
      queue_.Move(*last, State::kActive);
      attempts_.Preempt(*last, {node, victims}, transaction);
    }
  }
}

void GangAttempts::Hold(const GangPlan& plan, const Entries& entries,
                        Transaction& transaction) {
  absl::flat_hash_map<const Pod*, NodeId> nodes;
  for (const GangPlan::Assignment& each : plan.assignments)
    nodes[each.pod.get()] = each.node;
  for (QueuedPod* entry : entries) {
    if (!entry->nominated.empty() && entry->state == State::kUnschedulable)
      queue_.Move(*entry, State::kActive);
    entry->nominated = Symbol();
    entry->victims.clear();
    const auto node = nodes.find(entry->pod.get());
    const Reservation* held = transaction.FindReservation(RefOf(*entry->pod));
    // A hold that is made again would count as a change, and so cause another
    // plan.
    if (node == nodes.end()) {
      transaction.Release(*entry->pod);
    } else if (!held ||
               held->node() != transaction.index().nodes()[node->second].name) {
      transaction.Hold(*entry->pod, node->second);
    }
  }
}

void GangAttempts::Wait(const Entries& entries, const Failure& failure,
                        absl::Duration quiet, Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  const absl::Duration interval =
      std::max(kRetellInterval, kRetellTimePerMember * std::ssize(entries));
  for (QueuedPod* entry : entries) {
    if (entry->state == State::kBackoff) continue;
    if (entry->state != State::kUnschedulable || !entry->waits_with_gang) {
      queue_.Move(*entry, State::kActive);
      entry->waits_with_gang = true;
      queue_.Park(*entry);
    }
    const PendingStatus& told = *entry->pod->pending;
    if (told.nominated_node != entry->nominated) {
      queue_.SetDeadline(*entry, now);
    } else if (told.failure_message != failure.message) {
      queue_.SetDeadline(
          *entry, std::max(entry->arrived + quiet, entry->event_at + interval));
    }
  }
  const auto parked =
      std::ranges::find(entries, State::kUnschedulable, &QueuedPod::state);
  if (parked != entries.end())
    queue_.FindGroup(PodQueue::LikenessOf(**parked))->failure = failure;
}

void GangAttempts::Proceed(QueuedPod& entry, Transaction& transaction) {
  const PodPtr pod = entry.pod;
  const Index& index = transaction.index();
  const auto& placed = index.gangs().Of(*pod).placed;
  if (!IsWhole(index, *pod) && !pod->spec->gang.goes_first &&
      std::ranges::all_of(placed, [&](const Pod* member) {
        return HasPhase(transaction, *member, Phase::kReserved);
      })) {
    // It has lost a member before any was bound, so it starts over.
    for (const Pod& member : CopiesOf(placed)) {
      transaction.Release(member);
      if (QueuedPod* other = queue_.Find(RefOf(member)))
        queue_.Move(*other, State::kActive);
    }
    transaction.Release(*pod);
    return Plan(*pod, transaction);
  }

  Decision decision = transaction.Decide(*pod);
  const Reservation& reservation = *transaction.FindReservation(RefOf(*pod));
  std::optional<NodeId> node = index.nodes().Find(reservation.node().view());
  const NodeSet own = node ? NodeSet::Of(*node) : NodeSet();
  // Its volumes are taken only now.
  if (reservation.needs_check || entry.errors > 0 || pod->claims) {
    // Another gang may be waiting for the same node to come free.
    const Savepoint without_holds(decision.index());
    for (const Pod* held : index.held()) decision.index().Lift(*held);
    node = BestJudged(decision, own);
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
  ++entry.attempts;
  entry.attempt_began = transaction.now().uptime;
  attempts_.Reserve(entry, decision, *node, transaction);
}

}  // namespace lodestone
