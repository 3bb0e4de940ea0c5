#include "extender/filtering.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/errors.h"
#include "client/cluster.h"
#include "engine/decision.h"
#include "engine/ledger.h"
#include "engine/stand_in.h"
#include "extender/options.h"
#include "extender/preempting.h"
#include "extender/record.h"
#include "extender/steering.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "rules/framework/clauses.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "rules/framework/first_reasons.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

// kube-scheduler never samples fewer nodes, so a smaller offer is all it found.
constexpr size_t kSmallestSample = 100;
// A pod that fits somewhere is held up at most this often for a better node.
constexpr int kMaxHoldsForPreferences = 6;
constexpr absl::Duration kSpinWindow = absl::Seconds(1);

constexpr Cause kVictimsTerminating = {
    "node(s) had preempted pods that are still terminating"};

// An offer, looked up in the index.
struct KnownOffer {
  KnownOffer(const NodeTable& table, Offer offer) : names(offer) {
    ids.reserve(offer.size());
    for (const absl::string_view name : offer) {
      if (const auto& id = ids.emplace_back(table.Find(name))) {
        nodes.Insert(*id);
      } else {
        unknown.emplace_back(name);
      }
    }
  }

  std::vector<size_t> PositionsOf(const NodeSet& chosen) const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] && chosen.Contains(*ids[i])) positions.push_back(i);
    }
    return positions;
  }

  Offer names;
  std::vector<std::optional<NodeId>> ids;
  NodeSet nodes;
  std::vector<std::string> unknown;
};

// One filter call for a served pod.
class FilterCall {
 public:
  FilterCall(Step& step, Record& record, Offer offer)
      : step_(step),
        record_(record),
        pod_(record.pod),
        decision_(step.engine().Decide(*pod_)),
        nodes_(step.nodes()),
        offer_(nodes_, offer),
        unoffered_(nodes_.all() - offer_.nodes),
        sampled_(offer.size() >= kSmallestSample && !unoffered_.empty()),
        at_nomination_(offer.size() == 1 && pod_->pending &&
                       pod_->pending->nominated_node == offer.front()) {}

  absl::StatusOr<FilterResult> Run() {
    ReviewLastAttempt();
    if (auto result = TakeKeptPlace()) return *std::move(result);
    Findings findings =
        decision_.Check(step_.engine().options().profile.filters, offer_.nodes);
    if (findings.passed().empty() && !decision_.index().held().empty())
      findings = decision_.Explain(step_.engine().options().profile.filters,
                                   offer_.nodes);
    LeaveRoomForMoves(findings);
    const std::vector<FirstReason> reasons = FirstReasons(findings);
    for (const FirstReason& reason : reasons) {
      step_.counters().rejections[reason.rule->name] +=
          static_cast<int64_t>(reason.nodes.size());
    }
    if (findings.passed().empty()) return NoneFits(reasons);
    if (step_.options().placement == PlacementMode::kChoose ||
        NeedsChoosing(*pod_->spec)) {
      return Choose(findings);
    }
    if (step_.options().steer && findings.passed().size() == 1) {
      // The scheduler has no other choice.
      Reserve(*findings.passed().begin());
    } else {
      step_.Release(record_);
    }
    return FilterResult{offer_.PositionsOf(findings.passed()),
                        ToFailures(reasons)};
  }

 private:
  // Learns from the call itself how the last one turned out.
  void ReviewLastAttempt() {
    EndBackoffIfDue(step_, record_);
    ReviewPreemption(step_, record_);
    if (record_.phase == Phase::kSteered && !at_nomination_)
      NoteIfPassedOver(step_, record_);
    if (record_.phase != Phase::kPreempting) step_.Release(record_);
  }

  // The scheduler's own filters do not know of the room that a move holds.
  void LeaveRoomForMoves(Findings& findings) {
    static const auto& rules = *new auto(RulesWhere([](const Rule& rule) {
      return rule.kubelet_checks && rule.use != Rule::Use::kNever;
    }));
    for (const Pod* held : decision_.index().held()) {
      if (!IsStandIn(*held)) continue;
      const std::optional<NodeId> node = nodes_.Find(held->node_name.view());
      if (node && findings.passed().Contains(*node))
        findings.Merge(decision_.Explain(rules, NodeSet::Of(*node)));
    }
  }

  // Nothing unless a move keeps a node for the pod, and the pod can be got
  // there.
  std::optional<absl::StatusOr<FilterResult>> TakeKeptPlace() {
    const std::optional<NodeId> node = decision_.FindKeptPlace();
    if (!node) return std::nullopt;
    if (offer_.nodes.Contains(*node)) return PassOnly(*node);
    if (!sampled_ || !step_.options().steer || !MaySteer(record_) ||
        record_.backoff.nodes.Contains(*node))
      return std::nullopt;
    return Steer(
        step_, record_, *node,
        "the node that is kept for the pod is outside the scheduler's sample");
  }

  // The scheduler has not vetted these nodes, so every rule applies.
  Findings CheckUnoffered() {
    return decision_.Check(AllRules(), unoffered_ - record_.backoff.nodes);
  }

  void Reserve(NodeId node) {
    step_.Move(record_, Phase::kAsked);
    step_.engine().Reserve(*pod_, node);
  }

  // Reserves an offered node, and leaves the scheduler no other.
  FilterResult PassOnly(NodeId node) {
    Reserve(node);
    return {.passed = {offer_.PositionsOf(NodeSet::Of(node)).front()}};
  }

  absl::StatusOr<FilterResult> Choose(const Findings& findings) {
    if (findings.passed().size() > 1) {
      const absl::Status scorable = CheckScorable(*pod_->spec);
      if (!scorable.ok()) {
        return Invalid(kErrorPrefix, scorable.message());
      }
    }
    const NodeId best = *decision_.Choose(findings);
    if (findings.shortfall(best) > 0 && sampled_ && step_.options().steer &&
        MaySteer(record_) && record_.holds < kMaxHoldsForPreferences) {
      const Findings elsewhere = CheckUnoffered();
      const NodeSet preferred = elsewhere.Preferred();
      if (!preferred.empty() &&
          elsewhere.shortfall(*preferred.begin()) < findings.shortfall(best)) {
        return Steer(step_, record_, *decision_.Choose(elsewhere),
                     "a node outside the scheduler's sample meets more of the "
                     "pod's strict rules");
      }
    }
    return PassOnly(best);
  }

  // A rejection starts preemption and marks the pod for autoscalers, so it is
  // given only when no node is to be had.
  absl::StatusOr<FilterResult> NoneFits(
      const std::vector<FirstReason>& reasons) {
    // The scheduler ignores an error here, and goes on to an ordinary call.
    if (at_nomination_ && offer_.unknown.empty()) return Reject(reasons);
    if (!offer_.unknown.empty())
      return TryAgain("an offered node is not in the snapshot yet");

    const Findings elsewhere = CheckUnoffered();
    if (sampled_ && !elsewhere.passed().empty() && MaySteer(record_)) {
      ++step_.counters().sample_misses;
      constexpr absl::string_view kMiss =
          "the nodes that fit are outside the scheduler's sample";
      return step_.options().steer
                 ? Steer(step_, record_, *decision_.Choose(elsewhere), kMiss)
                 : TryAgain(kMiss);
    }
    BackOff(step_, record_, elsewhere.passed());
    const bool rejected_before = record_.rejected_at[1] != kLongAgo;
    if (!AwaitedNode(record_, decision_)) {
      if (FitsButForSteeredPods())
        return TryAgain("waiting for steered pods to settle");
      if (const auto error =
              PreemptAtFilter(step_, record_, decision_, offer_.nodes))
        return *error;
      if (IsSpinning()) {
        ++step_.counters().spin_brakes;
        return TryAgain(
            "no node fits, and the pod is being retried without backoff");
      }
    }
    ++step_.counters().unschedulable;
    return Reject(sampled_ && rejected_before ? ReasonsEverywhere() : reasons);
  }

  // A pod's failure message tallies the sample, and each change of it wakes the
  // pod. With a reason for every node, the message stays the same.
  std::vector<FirstReason> ReasonsEverywhere() {
    return FirstReasons(decision_.Explain(AllRules(), nodes_.all()));
  }

  bool FitsButForSteeredPods() {
    Index& index = decision_.index();
    const Savepoint without(index);
    bool any = false;
    for (const Record* other : step_.Holding()) {
      const Pod* held = index.FindAssumed(*other->pod);
      if (other->phase != Phase::kSteered || !held) continue;
      index.Lift(*held);
      any = true;
    }
    return any && !decision_
                       .Check(AllRules(),
                              sampled_ ? step_.NodesFor(record_) : offer_.nodes)
                       .passed()
                       .empty();
  }

  // Notes a rejection, unless it would be the third within the window.
  bool IsSpinning() {
    if (!sampled_) return false;
    auto& [older, newer] = record_.rejected_at;
    if (step_.now() - older < kSpinWindow) return true;
    older = std::exchange(newer, step_.now());
    return false;
  }

  absl::StatusOr<FilterResult> Reject(std::vector<FirstReason> reasons) {
    if (decision_.index().OutOfTime())
      return TryAgain("the pod's rules took too long to judge");
    // Were its node missing or unresolvable, the scheduler would preempt again.
    if (const std::optional<NodeId> awaited = AwaitedNode(record_, decision_)) {
      const auto listed =
          std::ranges::find_if(reasons, [&](const FirstReason& reason) {
            return reason.nodes.Contains(*awaited);
          });
      if (listed == reasons.end()) {
        reasons.push_back({nullptr,
                           {{&kVictimsTerminating}},
                           Remedy::kEviction,
                           NodeSet::Of(*awaited)});
      }
    }
    if (record_.phase != Phase::kPreempting) {
      step_.Release(record_, Phase::kRejected);
    } else {
      step_.Wait(record_, kSearchInterval);
      // The error that the nomination waited for is being overwritten.
      if (auto& awaited = record_.current.awaited_failure) awaited = "";
    }
    return FilterResult{.failures = ToFailures(reasons)};
  }

  std::vector<FilterResult::Failure> ToFailures(
      const std::vector<FirstReason>& reasons) const {
    std::vector<FilterResult::Failure> failures;
    for (const FirstReason& reason : reasons) {
      auto& failure = failures.emplace_back(FilterResult::Failure{
          reason.Message(), reason.remedy == Remedy::kEviction});
      for (const NodeId node : reason.nodes)
        failure.nodes.push_back(nodes_[node].name.str());
    }
    if (!offer_.unknown.empty()) {
      failures.push_back(
          {.message = "node(s) were not in Lodestone's snapshot yet",
           .nodes = offer_.unknown});
    }
    return failures;
  }

  Step& step_;
  Record& record_;
  const PodPtr pod_;
  Decision decision_;
  const NodeTable& nodes_;
  const KnownOffer offer_;
  const NodeSet unoffered_;
  // Whether the scheduler may have stopped before it had seen every node.
  const bool sampled_;
  const bool at_nomination_;
};

}  // namespace

absl::StatusOr<FilterResult> FilterOffer(Step& step, const PodPtr& pod,
                                         Offer offer) {
  const PodRef ref = RefOf(*pod);
  Record& record = step.Open(pod);
  if (const absl::Status unbound = step.engine().CheckUnbound(ref);
      !unbound.ok())
    return Prefixed(unbound);
  absl::StatusOr<FilterResult> result = FilterResult();
  if (step.Serves(*pod)) {
    result = FilterCall(step, record, offer).Run();
  } else {
    step.Release(record);
    result->passed.resize(offer.size());
    std::iota(result->passed.begin(), result->passed.end(), 0);
  }
  // The scheduler is behind the watch, and no event will end this record.
  const PodPtr known = step.engine().FindPod(ref);
  if (known && !known->pending) step.Close(record);
  return result;
}

std::vector<int> RankOffer(Step& step, const Pod& pod, Offer offer) {
  constexpr int64_t kMaxPriority = 10;
  std::vector<int> priorities(offer.size());
  const KnownOffer known(step.nodes(), offer);
  if (!step.Serves(pod) || known.nodes.empty()) return priorities;

  const std::vector<NodeId> nodes = known.nodes.ToVector();
  Decision decision = step.engine().Decide(pod);
  const Decision::Scope scope(decision);
  const std::vector<int64_t> totals =
      TotalScores(decision.incoming(), FeasibleNodes(nodes));
  const auto [lowest, highest] = std::ranges::minmax(totals);
  for (size_t i = 0; i < offer.size() && highest > lowest; ++i) {
    if (!known.ids[i]) continue;
    const int64_t total =
        totals[std::ranges::lower_bound(nodes, *known.ids[i]) - nodes.begin()];
    priorities[i] =
        static_cast<int>(kMaxPriority * (total - lowest) / (highest - lowest));
  }
  return priorities;
}

}  // namespace lodestone
