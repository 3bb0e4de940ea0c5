#include "extender/filtering.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "extender/preempting.h"
#include "extender/reasons.h"
#include "extender/steering.h"
#include "rules/framework/clauses.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

// kube-scheduler never samples fewer nodes, so a smaller offer is all it found.
constexpr size_t kSmallestSample = 100;
// A pod that fits somewhere is held up at most this often for a better node.
constexpr int kMaxHoldsForPreferences = 6;
constexpr absl::Duration kSpinWindow = absl::Seconds(1);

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
class Attempt {
 public:
  Attempt(Context& context, Record& record, Offer offer)
      : context_(context),
        record_(record),
        pod_(record.pod),
        nodes_(context.index.nodes()),
        offer_(nodes_, offer),
        unoffered_(nodes_.all() - offer_.nodes),
        sampled_(offer.size() >= kSmallestSample && !unoffered_.empty()),
        at_nomination_(offer.size() == 1 && pod_->pending &&
                       pod_->pending->nominated_node == offer.front()) {}

  absl::StatusOr<FilterResult> Run() {
    ReviewLastAttempt();
    const Findings findings = context_.TrialOf(*pod_).Check(
        context_.options.profile.filters, offer_.nodes);
    const std::vector<FirstReason> reasons = FirstReasons(findings);
    for (const FirstReason& reason : reasons) {
      context_.counters.rejections[reason.rule->name] +=
          static_cast<int64_t>(reason.nodes.size());
    }
    if (findings.passed().empty()) return NoneFits(reasons);
    if (context_.options.placement == Placement::kChoose ||
        NeedsChoosing(*pod_->spec)) {
      return Choose(findings);
    }
    if (context_.options.steer && findings.passed().size() == 1) {
      // The scheduler has no other choice.
      Reserve(*findings.passed().begin());
    } else {
      context_.Move(record_, Phase::kAsked);
    }
    return FilterResult{offer_.PositionsOf(findings.passed()),
                        ToFailures(reasons)};
  }

 private:
  // Learns from the call itself how the last one turned out.
  void ReviewLastAttempt() {
    ExpireDoubt(context_, record_);
    ReviewPreemption(context_, record_);
    if (record_.phase == Phase::kSteered && !at_nomination_)
      NoteIfPassedOver(context_, record_);
    if (record_.phase != Phase::kPreempting)
      context_.Move(record_, Phase::kAsked);
  }

  NodeId Best(const Findings& findings) {
    return BestNode(context_.TrialOf(*pod_).subject(), findings);
  }

  // The scheduler has not vetted these nodes, so every rule applies.
  Findings CheckUnoffered() {
    return context_.TrialOf(*pod_).Check(AllRules(),
                                         unoffered_ - record_.doubt.nodes);
  }

  void Reserve(NodeId node) {
    ++context_.counters.reservations;
    context_.Move(record_, Phase::kReserved, nodes_[node].name);
  }

  absl::StatusOr<FilterResult> Choose(const Findings& findings) {
    if (findings.passed().size() > 1) {
      const absl::Status scorable =
          CheckScorable(context_.TrialOf(*pod_).subject());
      if (!scorable.ok()) {
        return Invalid(kErrorPrefix, scorable.message());
      }
    }
    const NodeId best = Best(findings);
    if (findings.shortfall(best) > 0 && sampled_ && context_.options.steer &&
        MaySteer(record_) && record_.holds < kMaxHoldsForPreferences) {
      const Findings elsewhere = CheckUnoffered();
      const NodeSet preferred = elsewhere.Preferred();
      if (!preferred.empty() &&
          elsewhere.shortfall(*preferred.begin()) < findings.shortfall(best)) {
        return Steer(context_, record_, Best(elsewhere),
                     "a node outside the scheduler's sample meets more of the "
                     "pod's strict rules");
      }
    }
    Reserve(best);
    return FilterResult{
        .passed = {offer_.PositionsOf(NodeSet::Of(best)).front()}};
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
      ++context_.counters.sample_misses;
      constexpr absl::string_view kMiss =
          "the nodes that fit are outside the scheduler's sample";
      return context_.options.steer
                 ? Steer(context_, record_, Best(elsewhere), kMiss)
                 : TryAgain(kMiss);
    }
    Doubt(context_, record_, elsewhere.passed());
    const bool rejected_before = record_.rejected_at[1] != absl::InfinitePast();
    if (!AwaitedNode(context_, record_)) {
      if (FitsButForSteeredPods())
        return TryAgain("waiting for steered pods to settle");
      if (const auto error = PreemptAtFilter(context_, record_, offer_.nodes))
        return *error;
      if (IsSpinning()) {
        ++context_.counters.spin_brakes;
        return TryAgain(
            "no node fits, and the pod is being retried without backoff");
      }
    }
    ++context_.counters.unschedulable;
    return Reject(sampled_ && rejected_before ? ReasonsEverywhere() : reasons);
  }

  // A pod's failure message tallies the sample, and each change of it wakes the
  // pod. With a reason for every node, the message stays the same.
  std::vector<FirstReason> ReasonsEverywhere() {
    return FirstReasons(
        context_.TrialOf(*pod_).Check(AllRules(), nodes_.all()));
  }

  bool FitsButForSteeredPods() {
    const auto& steered = context_.ledger.In(Phase::kSteered);
    if (steered.empty()) return false;
    Trial trial = context_.TrialOf(*pod_);
    for (const Record* other : steered) trial.Disregard(*other->assumed);
    const NodeSet within_reach =
        sampled_ ? nodes_.all() - record_.doubt.nodes : offer_.nodes;
    return !trial.Check(AllRules(), within_reach).passed().empty();
  }

  // Notes a rejection, unless it would be the third within the window.
  bool IsSpinning() {
    if (!sampled_) return false;
    auto& [older, newer] = record_.rejected_at;
    if (context_.now - older < kSpinWindow) return true;
    older = std::exchange(newer, context_.now);
    return false;
  }

  FilterResult Reject(std::vector<FirstReason> reasons) {
    // Were its node missing or unresolvable, the scheduler would preempt again.
    if (const std::optional<NodeId> awaited = AwaitedNode(context_, record_)) {
      const auto listed =
          std::ranges::find_if(reasons, [&](const FirstReason& reason) {
            return reason.nodes.Contains(*awaited);
          });
      if (listed == reasons.end()) {
        reasons.push_back(
            {nullptr, "node(s) had preempted pods that are still terminating",
             Remedy::kEviction, NodeSet::Of(*awaited)});
      }
    }
    if (record_.phase != Phase::kPreempting) {
      context_.Move(record_, Phase::kRejected);
    } else if (record_.stay.cue) {
      // The error that it waited for is being overwritten.
      record_.stay.cue = "";
    }
    return {.failures = ToFailures(reasons)};
  }

  std::vector<FilterResult::Failure> ToFailures(
      const std::vector<FirstReason>& reasons) const {
    std::vector<FilterResult::Failure> failures;
    for (const FirstReason& reason : reasons) {
      auto& failure = failures.emplace_back(FilterResult::Failure{
          reason.message, reason.remedy == Remedy::kEviction});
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

  Context& context_;
  Record& record_;
  const PodPtr pod_;
  const NodeTable& nodes_;
  const KnownOffer offer_;
  const NodeSet unoffered_;
  // Whether the scheduler may have stopped before it had seen every node.
  const bool sampled_;
  const bool at_nomination_;
};

}  // namespace

absl::StatusOr<FilterResult> FilterOffer(Context& context, const PodPtr& pod,
                                         Offer offer) {
  Record& record = context.ledger.Open(pod, context.now);
  if (record.phase >= Phase::kBinding) {
    return TryAgain("the pod's Binding to ", record.node().view(),
                    " is under way");
  }
  absl::StatusOr<FilterResult> result = FilterResult();
  if (context.Serves(*pod)) {
    result = Attempt(context, record, offer).Run();
  } else {
    context.Move(record, Phase::kAsked);
    result->passed.resize(offer.size());
    std::iota(result->passed.begin(), result->passed.end(), 0);
  }
  // The scheduler is behind the watch, and no event will end this record.
  const Pod* known = context.index.FindPod(pod->ns, pod->name);
  if (known && !known->pending && SameUid(known->uid, pod->uid)) {
    context.ledger.Close(record, context.now);
  }
  return result;
}

absl::StatusOr<std::vector<int>> RankOffer(Context& context, const Pod& pod,
                                           Offer offer) {
  constexpr int64_t kMaxPriority = 10;
  std::vector<int> priorities(offer.size());
  const KnownOffer known(context.index.nodes(), offer);
  if (!context.Serves(pod) || known.nodes.empty()) return priorities;

  const std::vector<NodeId> nodes = known.nodes.ToVector();
  const std::vector<int64_t> totals =
      TotalScores(context.TrialOf(pod).subject(), nodes);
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
