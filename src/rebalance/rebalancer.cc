#include "rebalance/rebalancer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/stand_in.h"
#include "glog/logging.h"
#include "workloads/replacements.h"

namespace lodestone {
namespace {

constexpr absl::Duration kLookInterval = absl::Seconds(1);
// It rests this many times as long as it has planned, which bounds its share of
// a core.
constexpr int kRestFactor = 10;
constexpr int kLooksPerWarning = 600;
constexpr absl::Duration kPauseAfterRefusal = absl::Seconds(5);
constexpr absl::Duration kPauseAfterMiss = absl::Minutes(1);
constexpr absl::Duration kLongestPause = absl::Hours(1);

void Announce(const Move& move, const std::string& reason,
              const std::string& message, bool warning,
              Transaction& transaction) {
  LOG(INFO) << move.pod->FullName() << ": " << message;
  transaction.RecordEvent(
      {.pod = RefOf(*move.pod),
       .scheduler = move.pod->spec->scheduler_name.str(),
       .reason = reason,
       .action = "Rebalancing",
       .message = message,
       .time = transaction.now().wall,
       .warning = warning},
      [](Transaction& /*later*/, const absl::Status& /*outcome*/) {});
}

bool StillRuns(const Index& index, const Pod& pod) {
  const Pod* known = index.FindPod(pod.ns, pod.name);
  return known && known->uid == pod.uid && !known->terminating;
}

}  // namespace

Rebalancer::Rebalancer(Engine& engine, RebalanceOptions options)
    : engine_(engine), options_(std::move(options)) {
  engine_.AddObserver(*this);
}

bool Rebalancer::Places(const Pod& pod) const {
  const EngineOptions& options = engine_.options();
  // An own loop with no extender's names beside it serves no other scheduler.
  const bool loop_only =
      !options.scheduled_names.empty() && options.scheduler_names.empty();
  return loop_only ? options.Schedules(*pod.spec) : options.Serves(*pod.spec);
}

bool Rebalancer::Wants(const Pod& pod) const {
  return pod.spec->eviction.rebalance && Places(pod);
}

void Rebalancer::OnChange(Transaction& transaction,
                          const Index::Change& change) {
  if (change.latest().kind == Kind::kNode && wanted_pods_ > 0 &&
      change.before && change.after &&
      static_cast<const Node&>(*change.before).labels !=
          static_cast<const Node&>(*change.after).labels)
    relabelled_[Symbol(change.after->name)] = transaction.now().uptime;
  if (change.latest().kind != Kind::kPod) return;
  const auto* before = static_cast<const Pod*>(change.before.get());
  const auto* after = static_cast<const Pod*>(change.after.get());
  if (before && Wants(*before)) --wanted_pods_;
  if (after && Wants(*after)) ++wanted_pods_;
  if (after && !after->pending &&
      (!before || before->pending || before->uid != after->uid))
    OnBound(*after, transaction);
}

void Rebalancer::OnBound(const Pod& pod, Transaction& transaction) {
  const auto found = std::ranges::find_if(open_, [&](const OpenMove& each) {
    return each.phase != OpenMove::Phase::kAwaitingReady &&
           KeepsPlaceFor(*each.stand_in, pod);
  });
  if (found == open_.end()) return;
  OpenMove& open = *found;
  transaction.Release(*open.stand_in);
  open.phase = OpenMove::Phase::kAwaitingReady;
  if (pod.node_name == open.move.to) {
    ++stats_.moves["placed"];
    pauses_.erase(open.workload);
    return;
  }
  ++stats_.moves["elsewhere"];
  PauseWorkload(open.workload, kPauseAfterMiss, transaction);
  Announce(open.move, "FailedRebalancing",
           absl::StrCat("The replacement went to ", pod.node_name.view(),
                        ", not to ", open.move.to.view()),
           /*warning=*/true, transaction);
}

void Rebalancer::PauseWorkload(const WorkloadId& workload, absl::Duration first,
                               const Transaction& transaction) {
  Pause& pause = pauses_[workload];
  pause.length = std::clamp(2 * pause.length, first, kLongestPause);
  pause.until = transaction.now().uptime + pause.length;
}

void Rebalancer::Step(const std::stop_token& stop) {
  const std::optional<Inputs> inputs = engine_.Transact(
      [&](Transaction& transaction) { return Prepare(transaction); });
  if (!inputs || !options_.is_active()) {
    if (inputs) ages_.Interrupt();
    replica_.FreeIfIdle();
    return;
  }
  const Uptime began = engine_.options().clock().uptime;
  Review review;
  if (!replica_.Ask(stop, [&](View& view) { review = Look(view, *inputs); })
           .ok())
    return;
  // Planning may have taken long.
  if (review.next && !options_.is_active()) review.next.reset();
  engine_.Transact([&](Transaction& transaction) {
    const Uptime now = transaction.now().uptime;
    next_look_ = std::max(next_look_, now + kRestFactor * (now - began));
    Apply(review, transaction);
  });
}

// Only the latest move can still be waiting for its replacement.
void Rebalancer::NoteOverdue(Transaction& transaction) {
  if (open_.empty() || open_.back().phase != OpenMove::Phase::kAwaitingPod ||
      transaction.now().uptime - open_.back().began < kReplacementPatience)
    return;
  const Move& move = open_.back().move;
  // Then the eviction, whose reply was lost, did not happen.
  if (StillRuns(transaction.index(), *move.pod)) return open_.pop_back();
  open_.back().phase = OpenMove::Phase::kOverdue;
  ++stats_.moves["overdue"];
  Announce(move, "FailedRebalancing",
           "No replacement has got a node, so nothing more in this namespace "
           "is moved until one has",
           /*warning=*/true, transaction);
}

std::optional<Rebalancer::Inputs> Rebalancer::Prepare(
    Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  if (now < next_look_) return std::nullopt;
  if ((wanted_pods_ == 0 && open_.empty()) || !transaction.Ready().ok()) {
    ages_.Interrupt();
    return std::nullopt;
  }
  next_look_ = now + kLookInterval;
  if (!open_.empty() && open_.back().phase == OpenMove::Phase::kEvicting)
    return std::nullopt;
  NoteOverdue(transaction);

  Inputs inputs{.now = now, .may_move = now >= last_move_ + options_.interval};
  size_t recent = 0;
  for (const OpenMove& open : open_) {
    inputs.evicted.push_back(open.move.pod);
    inputs.paused.push_back(open.workload);
    if (now - open.began >= kReplacementPatience) {
      inputs.stuck_namespaces.push_back(open.workload.ns);
    } else if (++recent >= kMaxOpenMoves ||
               open.phase != OpenMove::Phase::kAwaitingReady) {
      inputs.may_move = false;
    }
  }
  absl::erase_if(relabelled_, [&](const auto& entry) {
    return now - entry.second >= options_.after;
  });
  for (const auto& [node, time] : relabelled_)
    inputs.relabelled_nodes.push_back(node);
  absl::erase_if(pauses_, [&](const auto& entry) {
    return now - entry.second.until > kLongestPause;
  });
  for (const auto& [workload, pause] : pauses_) {
    if (now < pause.until) inputs.paused.push_back(workload);
  }
  return inputs;
}

Rebalancer::Review Rebalancer::Look(View& view, const Inputs& inputs) {
  const Workloads workloads(view);
  Review review;
  for (const PodPtr& pod : inputs.evicted) {
    if (!StillRuns(view.index(), *pod) && workloads.IsSettled(*pod))
      review.ended.push_back(pod);
  }
  // The next look, which comes soon, knows of the moves that have ended.
  if (!review.ended.empty()) return review;

  const auto may_go = [&](const Pod& pod, const WorkloadId& workload) {
    if (!workloads.IsSettled(pod) || workloads.IsDisrupted(pod) ||
        std::ranges::count(inputs.paused, workload) > 0 ||
        std::ranges::count(inputs.stuck_namespaces, pod.ns) > 0)
      return false;
    const Replacement replacement = view.replacements().For(pod);
    if (!replacement.is_known) {
      LOG_EVERY_N(WARNING, kLooksPerWarning)
          << "not moving " << pod.FullName()
          << ": its template, the ResourceQuotas or the LimitRanges cannot be "
             "read";
    }
    return replacement.is_known && Places(*replacement.pod);
  };
  absl::flat_hash_map<Interned<PodSpec>, bool> may_go_by_spec;
  MoveOptions options{.wanted = [&](const Pod& pod) { return Wants(pod); },
                      .max_moves = 1};
  // Violations are timed even while nothing may move.
  ages_.BeginLook(inputs.now);
  options.is_due = [&](const Pod& pod) {
    const WorkloadId workload = WorkloadId::Of(view.objects(), pod);
    if (!ages_.See(pod, workload) || !inputs.may_move) return false;
    const auto [entry, is_new] = may_go_by_spec.try_emplace(pod.spec);
    if (is_new) entry->second = may_go(pod, workload);
    return entry->second;
  };
  // A label that has just come may go again.
  for (const Symbol& name : inputs.relabelled_nodes) {
    if (const std::optional<NodeId> node = view.nodes().Find(name.view()))
      options.avoided |= NodeSet::Of(*node);
  }
  const absl::StatusOr<MovePlan> plan = PlanMoves(view, workloads, options);
  LOG_IF(WARNING, !plan.ok() && !absl::IsCancelled(plan.status()))
      << "cannot plan a move: " << plan.status().message();
  if (plan.ok() && !plan->moves.empty()) review.next = plan->moves.front();
  return review;
}

void Rebalancer::Apply(const Review& review, Transaction& transaction) {
  for (const PodPtr& pod : review.ended) {
    open_.remove_if([&](const OpenMove& open) {
      if (open.move.pod == pod) transaction.Release(*open.stand_in);
      return open.move.pod == pod;
    });
    next_look_ = std::min(next_look_, std::max(transaction.now().uptime,
                                               last_move_ + options_.interval));
  }
  if (review.next) Begin(*review.next, transaction);
}

void Rebalancer::Begin(const Move& move, Transaction& transaction) {
  // The cluster has gone on since the plan was made.
  const Uptime now = transaction.now().uptime;
  const std::optional<NodeId> to =
      transaction.index().nodes().Find(move.to.view());
  const PodPtr current = transaction.FindPod(RefOf(*move.pod));
  if (!transaction.Ready().ok() || !to || !current || *current != *move.pod)
    return;
  const ObjectStore& objects = transaction.index().objects();
  const Replacement replacement = Replacements(objects).For(*move.pod);
  if (!replacement.is_known ||
      !WhyNotReplaced(objects, *move.pod, replacement).empty() ||
      !transaction.Decide(*replacement.pod).Fits(AllRules(), *to))
    return;

  last_move_ = now;
  const OpenMove& open =
      open_.emplace_back(OpenMove{move, StandInFor(*replacement.pod),
                                  WorkloadId::Of(objects, *move.pod), now});
  ages_.NoteMoved(*move.pod, open.workload);
  transaction.HoldFor(*open.stand_in, *to, kReplacementPatience);
  transaction.RequestEviction(
      RefOf(*move.pod),
      [this, move](Transaction& later, const absl::Status& outcome) {
        OnEvicted(move, outcome, later);
      });
}

void Rebalancer::OnEvicted(const Move& move, const absl::Status& outcome,
                           Transaction& transaction) {
  const auto open = std::ranges::find(
      open_, move.pod, [](const OpenMove& each) { return each.move.pod; });
  if (outcome.ok())
    Announce(move, "Rebalanced",
             absl::StrCat("Evicted from ", move.pod->node_name.view(),
                          " to mend ", absl::StrJoin(move.rules, ", "), "; ",
                          move.to.view(), " is held for its replacement"),
             /*warning=*/false, transaction);
  // The watch may have shown the replacement already.
  if (open == open_.end() || open->phase != OpenMove::Phase::kEvicting) return;
  // A pod that is gone is replaced all the same, and a repeated request may
  // find it so.
  if (outcome.ok() || absl::IsUnknown(outcome) || absl::IsNotFound(outcome) ||
      absl::IsAborted(outcome)) {
    open->phase = OpenMove::Phase::kAwaitingPod;
    return;
  }
  LOG(WARNING) << "could not evict " << move.pod->FullName() << ": "
               << outcome.message();
  ++stats_.moves["refused"];
  transaction.Release(*open->stand_in);
  PauseWorkload(open->workload, kPauseAfterRefusal, transaction);
  open_.erase(open);
}

RebalanceStats Rebalancer::GetStats() {
  return engine_.Transact([&](Transaction& /*transaction*/) {
    RebalanceStats stats = stats_;
    stats.open_moves = std::ssize(open_);
    stats.stalled = std::ranges::count(open_, OpenMove::Phase::kOverdue,
                                       &OpenMove::phase) > 0;
    return stats;
  });
}

}  // namespace lodestone
