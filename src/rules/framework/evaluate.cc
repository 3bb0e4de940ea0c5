#include "rules/framework/evaluate.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "base/symbol.h"
#include "index/node_table.h"
#include "rules/framework/profile.h"
#include "rules/framework/resource_view.h"

namespace lodestone {
namespace {

// How full a node is, by the weights of NodeResourcesFit but not rounded.
double Fullness(const Profile& profile, const NodeState& node) {
  double fullness = 0;
  for (const auto& [name, weight] : profile.fit_resources) {
    const ResourceView view(name);
    if (const int64_t capacity = view.Of(node.allocatable); capacity > 0) {
      fullness += static_cast<double>(weight) *
                  static_cast<double>(view.ScoredOf(node.used)) /
                  static_cast<double>(capacity);
    }
  }
  return fullness;
}

}  // namespace

Findings RunFilters(const CompiledPod& incoming, Rules rules,
                    NodeSet candidates, Details details) {
  Findings findings(std::move(candidates), details);
  for (const Rule* rule : rules) {
    if (!incoming.Needs(*rule)) continue;
    findings.Begin(*rule);
    rule->filter(incoming, findings);
    // ValidRules comes first. The others would judge a part of such a pod.
    if (!incoming.spec().invalid.empty()) break;
  }
  return findings;
}

Influence InfluenceOf(const CompiledPod& incoming, Rules rules,
                      const Pod& other) {
  Influence influence;
  const auto add = [&](const Counted& counted) {
    const bool helps = counted.aim != Counted::Aim::kFew;
    if (helps ? influence.helps : influence.hinders) return;
    // A wanted pod can hinder too: it ends the pod's being first of its group.
    if (incoming.Selects(counted.selector, other) && incoming.Requires(counted))
      influence |= {.helps = helps, .hinders = true};
  };
  for (const Rule* rule : rules) {
    if (!incoming.Needs(*rule)) continue;
    if (rule->counts) rule->counts(incoming.spec(), add);
    if (rule->influence) influence |= rule->influence(incoming, other);
  }
  return influence;
}

void RunScores(
    const CompiledPod& incoming, const FeasibleNodes& feasible,
    absl::FunctionRef<void(const Rule&, absl::Span<const int64_t>)> visit) {
  if (feasible.size() == 0) return;
  std::vector<int64_t> scores;
  for (const auto& [rule, weight] : incoming.profile().scores) {
    if (rule->score_gate && !incoming.features().Has(*rule->score_gate))
      continue;
    scores.assign(feasible.size(), 0);
    rule->score(incoming, feasible, absl::MakeSpan(scores));
    for (int64_t& score : scores) score *= weight;
    visit(*rule, scores);
  }
}

std::vector<int64_t> TotalScores(const CompiledPod& incoming,
                                 const FeasibleNodes& feasible) {
  std::vector<int64_t> totals(feasible.size());
  RunScores(incoming, feasible,
            [&](const Rule&, absl::Span<const int64_t> scores) {
              for (size_t i = 0; i < scores.size(); ++i) totals[i] += scores[i];
            });
  return totals;
}

absl::Status CheckScorable(const PodSpec& spec) {
  for (const auto& [weight, term] : spec.preferred_nodes) {
    if (!term.error.empty()) {
      return Invalid("a preferred node affinity term is invalid: ", term.error);
    }
  }
  return absl::OkStatus();
}

NodeId BestNode(const CompiledPod& incoming, const Findings& findings) {
  const NodeSet preferred = findings.Preferred();
  if (preferred.size() == 1) return *preferred.begin();
  // Scores are normalised over every feasible node, as explanations show them.
  const std::vector<NodeId> nodes = findings.passed().ToVector();
  return BestAmong(incoming, {nodes, findings.passed()}, preferred);
}

TieBreak::TieBreak(const CompiledPod& incoming)
    : profile_(incoming.profile()), nodes_(incoming.nodes()) {
  if (profile_.strategy == Profile::Strategy::kLeastFragmented)
    fragmentation_.emplace(incoming);
}

double TieBreak::Of(NodeId node) const {
  if (!fragmentation_)
    return (profile_.strategy == Profile::Strategy::kMostAllocated ? 1 : -1) *
           Fullness(profile_, nodes_[node]);
  // Of nodes that waste alike, that with the least left over.
  constexpr double kBelowAnyShare = 1e-9;
  return -fragmentation_->AddedOn(node) -
         kBelowAnyShare * fragmentation_->LeftOn(node);
}

NodeId BestAmong(const CompiledPod& incoming, const FeasibleNodes& nodes,
                 const NodeSet& preferred) {
  std::vector<int64_t> totals = TotalScores(incoming, nodes);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!preferred.Contains(nodes[i])) totals[i] = -1;
  }
  const int64_t highest = *std::ranges::max_element(totals);
  const uint64_t seed = FoldedHash(incoming.pod().name);
  std::optional<std::pair<double, uint64_t>> best_rank;
  NodeId best = nodes[0];
  const TieBreak tie_break(incoming);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (totals[i] != highest) continue;
    const NodeState& state = incoming.nodes()[nodes[i]];
    const std::pair rank(tie_break.Of(nodes[i]),
                         MixHashes(seed, state.name.folded_hash()));
    if (rank > best_rank) {
      best_rank = rank;
      best = nodes[i];
    }
  }
  return best;
}

void ScaleToHighest(absl::Span<int64_t> scores) {
  const int64_t highest = *std::ranges::max_element(scores);
  for (int64_t& score : scores)
    score = highest > 0 ? kMaxScore * score / highest : 0;
}

}  // namespace lodestone
