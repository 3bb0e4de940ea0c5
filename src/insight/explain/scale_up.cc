#include "insight/explain/scale_up.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"

namespace lodestone {
namespace {

using OutcomeOfPool = PoolVerdict::Outcome;

// In the order of PoolVerdict::Outcome.
constexpr std::array kPoolOutcomeNames = {"helps", "not judged", "is held back",
                                          "does not suit"};

std::string TheTitleOf(const Pool& pool) {
  return pool.name.empty() ? pool.Title() : "the " + pool.Title();
}

// Whether the pod fails whatever the node, as for a claim that does not exist.
bool FailsOnAnyNode(View& view, const Pod& pod) {
  if (view.nodes().size() == 0) return false;
  const Findings findings = view.Decide(pod).Explain(
      AllRules(), NodeSet::Of(*view.nodes().all().begin()),
      Details::kEveryReason);
  return std::ranges::any_of(findings.rejections(),
                             [](const Findings::Rejection& each) {
                               return each.reason.cause->of_whole_pod;
                             });
}

// Makes room for that many times what `verdict` lacks.
Change RaiseLimits(const PoolVerdict& verdict, int times) {
  Change change{.sort = Change::Sort::kMend,
                .node = Symbol(verdict.pool->Title())};
  std::vector<std::string> parts;
  for (const Pool::Limit& limit : verdict.pool->limits) {
    const int64_t wanted = times * verdict.lacking.Get(limit.resource);
    const int64_t most = verdict.used.Get(limit.resource) + wanted;
    if (most <= limit.most) continue;
    change.raises.Add(limit.resource, most - limit.most);
    const bool is_size = verdict.pool->source != Pool::Source::kKarpenter;
    parts.push_back(absl::StrCat(
        is_size ? "the maximum"
                : absl::StrCat("the ", limit.resource.view(), " limit"),
        parts.empty() ? " of " + TheTitleOf(*verdict.pool) : "", " from ",
        FormatLimit(limit.resource, limit.most), " to ",
        FormatLimit(limit.resource, most)));
  }
  change.text = "raise " + absl::StrJoin(parts, ", and ");
  change.scaled = [verdict](int size) { return RaiseLimits(verdict, size); };
  return change;
}

}  // namespace

ScaleUp ScaleUp::For(View& view, NodeSupply& supply, const Pod& pod) {
  supply.ReadPoolsOnce();
  if (supply.pools().empty() || FailsOnAnyNode(view, pod)) return {};
  if (const std::string why = supply.WhyIgnored(pod); !why.empty())
    return {.sentence = absl::StrCat("No node will be added: ", why, ".")};
  ScaleUp scale_up{.pools = supply.Judge(pod)};
  const PoolVerdict& first = scale_up.pools.front();
  const std::string words =
      absl::StrCat(TheTitleOf(*first.pool), ": ", first.why);
  if (first.outcome == OutcomeOfPool::kHelps) {
    scale_up.outcome = Outcome::kFitsAfterScaleUp;
    scale_up.sentence = AsSentence("A node should come from " + words);
  } else if (first.outcome == OutcomeOfPool::kNotJudged) {
    scale_up.outcome = Outcome::kNotJudged;
    scale_up.sentence = AsSentence("A node may come from " + words);
  } else if (first.outcome == OutcomeOfPool::kHeldBack ||
             scale_up.pools.size() == 1) {
    scale_up.sentence = AsSentence("No node will come from " + words);
  } else {
    scale_up.sentence = absl::StrCat(
        "None of the ", Several(std::ssize(scale_up.pools), "pool"),
        " has nodes that suit it.");
  }
  return scale_up;
}

void ScaleUp::WriteTo(Caveats& caveats, v1::ExplainResponse& response) const {
  if (sentence.empty()) return;
  if (outcome != Outcome::kFitsNowhere)
    response.set_outcome(
        NameOf(caveats.all_judged() ? outcome : Outcome::kNotJudged));
  if (outcome == Outcome::kNotJudged)
    caveats.NotJudged("scale-up",
                      absl::StrCat("Whether ", TheTitleOf(*pools.front().pool),
                                   " adds a node for the pod."));
  if (!pools.empty()) response.set_stage(NameOf(Stage::kGivenNewNode));
  if (!response.has_summary()) return;
  v1::Summary& summary = *response.mutable_summary();
  summary.set_scale_up(sentence);
  // A gang that does not fit today is then not blocked.
  if (outcome != Outcome::kFitsNowhere) summary.clear_obstacles();

  for (const PoolVerdict& verdict : pools) {
    v1::Summary::Pool& pool = *summary.add_pools();
    pool.set_name(verdict.pool->Title());
    pool.set_outcome(kPoolOutcomeNames[static_cast<size_t>(verdict.outcome)]);
    pool.set_why(verdict.why);
    pool.set_is_arriving(verdict.outcome <= OutcomeOfPool::kNotJudged &&
                         !verdict.pool->arrival.empty());
  }
}

void ScaleUp::Revise(const NodeSupply& supply, std::vector<Fix>& fixes) const {
  if (pools.empty()) return;
  const PoolVerdict& first = pools.front();
  if (outcome == Outcome::kFitsAfterScaleUp) fixes.clear();
  std::erase_if(fixes, [&](const Fix& fix) {
    const Change& change = fix.changes[0];
    return change.copies > 0 &&
           (supply.PoolOf(change.node) || supply.HasAdded(change.node));
  });
  if (outcome == Outcome::kFitsAfterScaleUp ||
      (outcome == Outcome::kNotJudged && !first.pool->arrival.empty()))
    fixes.push_back(
        {.changes = {{Change::Sort::kWait,
                      absl::StrCat("wait for ", TheTitleOf(*first.pool),
                                   first.pool->arrival.empty()
                                       ? " to add a node"
                                       : ": " + first.pool->arrival)}}});
  for (const PoolVerdict& verdict : pools) {
    if (outcome == Outcome::kFitsAfterScaleUp || verdict.lacking == Resources())
      continue;
    fixes.push_back({.changes = {RaiseLimits(verdict, 1)},
                     .node = Symbol("a new node"),
                     .feasible_count = 1});
    break;
  }
}

}  // namespace lodestone
