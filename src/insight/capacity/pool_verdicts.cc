// The part of NodeSupply that says why a pool would or would not add a node.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "index/savepoint.h"
#include "insight/capacity/node_supply.h"
#include "insight/pools/offers.h"
#include "rules/node_resources_fit.h"

namespace lodestone {
namespace {

using PoolOutcome = PoolVerdict::Outcome;

std::string LimitInWords(const Pool::Limit& limit, int64_t wanted) {
  if (limit.resource == NodesName())
    return absl::StrCat("it is at its limit, the maximum of ",
                        Several(limit.most, "node"));
  const auto amount = [&](int64_t value) {
    return FormatAmount(limit.resource, value);
  };
  return absl::StrCat("it is at its limit: it has ", limit.resource.view(), " ",
                      amount(limit.used), " of ", amount(limit.most),
                      limit.used < limit.most
                          ? ", and a node for the pod takes " + amount(wanted)
                          : "");
}

}  // namespace

std::string NodeSupply::WhyUnsuited(std::vector<NodeTemplate> offers,
                                    const Pod& pod, bool with_daemons) {
  if (offers.empty()) return "its requirements leave it no zone";
  std::erase_if(offers,
                [&](const NodeTemplate& like) { return HasFailed(like.node); });
  if (offers.empty()) return "its nodes would be among those that have failed";
  // One is enough to show what labels or taints keep the pod off.
  const auto plain = std::ranges::stable_partition(
      offers,
      [&](const NodeTemplate& like) { return MaySuit(*pod.spec, like.node); });
  offers.resize(std::max<size_t>(offers.size() - plain.size(), 1));
  std::pair<size_t, std::string> nearest = {SIZE_MAX, ""};
  for (NodeTemplate& like : offers) {
    if (with_daemons) daemons_->PutOn(like);
    const Savepoint added(view_.index());
    int serial = 1;
    const NodeId node =
        like.AddCopy(view_.index(), like.FreeName(view_.nodes(), serial));
    const Findings findings = view_.Decide(pod).Explain(
        AllRules(), NodeSet::Of(node), Details::kKeep);
    if (findings.rejections().empty()) return "";
    const Findings::Rejection& first = findings.rejections().front();
    std::string detail = findings.DetailOf(first.reason, node);
    if (detail.empty())
      detail =
          std::string(absl::StripPrefix(first.reason.Message(), "node(s) "));
    const absl::string_view lead =
        first.rule != &kNodeResourcesFit ? "a new node would not suit the pod: "
        : like.daemons.empty() ? "a new node would be too small: the pod "
                               : "a new node would be too small, once "
                                 "DaemonSets are counted: the pod ";
    nearest = std::min(
        nearest, {findings.rejections().size(), absl::StrCat(lead, detail)});
  }
  return nearest.second;
}

std::optional<PoolVerdict> NodeSupply::JudgeKnownSizes(const Pool& pool,
                                                       const Pod& pod) {
  std::optional<PoolVerdict> verdict;
  for (NodeShape* shape : ShapesFor(pool, pod)) {
    const Node& node = shape->like.node;
    // The smallest size that suits tells how far a limit is off.
    if (verdict && node.capacity.cpu >= verdict->lacking.cpu &&
        LimitPassed(pool, node.capacity, 1))
      continue;
    for (const int64_t count : CountsToTry(WithDaemons(*shape), pod)) {
      if (!TryCopies(*shape, count, pod, /*keep=*/false)) continue;
      const Symbol* zone = node.labels.Find(ZoneKey());
      const std::optional<Pool::Limit> limit =
          LimitPassed(pool, node.capacity, count);
      if (!limit)
        return PoolVerdict{
            &pool, PoolOutcome::kHelps,
            absl::StrCat("it can add ",
                         count == 1 ? "a node" : Several(count, "node"),
                         node.name == pool.name ? "" : " like " + node.name,
                         zone ? " in " + zone->str() : "")};
      verdict = {
          &pool, PoolOutcome::kHeldBack,
          LimitInWords(*limit, count * node.capacity.Get(limit->resource))};
      for (int64_t i = 0; i < count; ++i)
        verdict->lacking.Add(node.capacity, 1);
      verdict->lacking.Add(NodesName(), count);
      verdict->used = UsedOf(pool);
      break;
    }
  }
  return verdict;
}

PoolVerdict NodeSupply::JudgeOtherSizes(const Pool& pool, const Pod& pod) {
  if (!pool.any_size && !pool.sizes.empty()) {
    const std::string why = WhyUnsuited(pool.sizes, pod, /*with_daemons=*/true);
    return {&pool, PoolOutcome::kUnsuited,
            why.empty() ? "its new nodes would not make the gang whole" : why};
  }
  if (pool.any_size) {
    if (std::string why = WhyUnsuited(OffersOfAnySize(view_, pool, pod), pod,
                                      /*with_daemons=*/false);
        !why.empty())
      return {&pool, PoolOutcome::kUnsuited, std::move(why)};
  }
  // No node is smaller than the pod that it holds.
  const Resources& requests = pod.spec->demand.requests;
  if (const std::optional<Pool::Limit> limit = LimitPassed(pool, requests, 1))
    return {&pool,
            pool.any_size ? PoolOutcome::kHeldBack : PoolOutcome::kUnsuited,
            LimitInWords(*limit, requests.Get(limit->resource))};
  if (!pool.any_size)
    return {&pool, PoolOutcome::kNotJudged,
            "it could not be matched to any node, so its labels and size are "
            "unknown. A NodeGroup can describe it"};
  return {
      &pool, PoolOutcome::kNotJudged,
      pool.sizes.empty()
          ? "it has no node yet, so the sizes that it can launch are unknown"
          : "no size and zone that it has launched suits the pod, and it may "
            "have others"};
}

PoolVerdict NodeSupply::JudgePool(const Pool& pool, const Pod& pod) {
  const std::string refusal = WhyRefuses(pool, pod);
  if (pool.name.empty())
    return {&pool,
            refusal.empty() ? PoolOutcome::kNotJudged : PoolOutcome::kHeldBack,
            refusal.empty() ? pool.doubt : refusal};
  PoolVerdict verdict = JudgeKnownSizes(pool, pod).value_or(
      PoolVerdict{&pool, PoolOutcome::kUnsuited});
  // Karpenter may have a smaller size that its limits leave room for.
  if (verdict.why.empty() ||
      (verdict.outcome == PoolOutcome::kHeldBack && pool.any_size &&
       !LimitPassed(pool, pod.spec->demand.requests, 1)))
    verdict = verdict.why.empty()
                  ? JudgeOtherSizes(pool, pod)
                  : PoolVerdict{&pool, PoolOutcome::kNotJudged,
                                verdict.why + ". A smaller size may do",
                                verdict.lacking, verdict.used};
  if (verdict.outcome == PoolOutcome::kUnsuited) return verdict;
  if (!refusal.empty() || !pool.trouble.empty())
    return {&pool, PoolOutcome::kHeldBack,
            refusal.empty() ? pool.trouble : refusal};
  if (!pool.doubt.empty()) return {&pool, PoolOutcome::kNotJudged, pool.doubt};
  if (!pool.arrival.empty() && verdict.outcome != PoolOutcome::kHeldBack)
    verdict.why = verdict.outcome == PoolOutcome::kHelps
                      ? pool.arrival
                      : absl::StrCat(pool.arrival, ", but ", verdict.why);
  return verdict;
}

std::vector<PoolVerdict> NodeSupply::Judge(const Pod& pod) {
  std::vector<PoolVerdict> verdicts;
  verdicts.reserve(pools_.size());
  for (const Pool& pool : pools_) verdicts.push_back(JudgePool(pool, pod));
  std::ranges::stable_sort(verdicts, {}, [](const PoolVerdict& each) {
    return std::pair(each.outcome, each.pool->arrival.empty());
  });
  return verdicts;
}

}  // namespace lodestone
