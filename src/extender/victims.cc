#include "extender/victims.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace lodestone {
namespace {

// kube-scheduler's minCandidateNodesAbsolute and minCandidateNodesPercentage.
constexpr size_t kMinCandidates = 100;
constexpr size_t kCandidatePercent = 10;

// A pod that has not started counts as starting last.
int64_t StartOf(const Pod& pod) {
  return pod.started == 0 ? std::numeric_limits<int64_t>::max() : pod.started;
}

auto HarmOf(const Eviction& eviction) {
  int64_t sum = 0;
  for (const Pod* victim : eviction.victims) {
    // Offset, so that more victims of negative priority never count for less.
    sum +=
        int64_t{victim->spec->priority} - std::numeric_limits<int32_t>::min();
  }
  const Pod& top = *eviction.victims.front();
  return std::tuple(eviction.budget_violations, top.spec->priority, sum,
                    eviction.victims.size(), -StartOf(top));
}

}  // namespace

bool IsMilder(const Eviction& a, const Eviction& b) {
  return HarmOf(a) < HarmOf(b);
}

void SortByImportance(std::vector<const Pod*>& pods) {
  // A pod that is going anyway is the last of its equals to be spared.
  std::ranges::sort(pods, {}, [](const Pod* pod) {
    return std::tuple(-int64_t{pod->spec->priority}, pod->terminating,
                      StartOf(*pod), pod->ns.view(),
                      absl::string_view(pod->name));
  });
}

VictimFinder::VictimFinder(Trial& trial)
    : trial_(trial), subject_(trial.subject()) {
  subject_.index.objects().ForEach(
      Kind::kPodDisruptionBudget, [&](const ObjectPtr& object) {
        const auto* budget = static_cast<const DisruptionBudget*>(object.get());
        // To the scheduler, an empty selector protects nobody.
        if (!budget->selector.requirements.empty())
          budgets_[budget->ns].push_back(budget);
      });
}

absl::flat_hash_set<const Pod*> VictimFinder::Protected(
    const std::vector<const Pod*>& pods) const {
  absl::flat_hash_set<const Pod*> over_budget;
  absl::flat_hash_map<const DisruptionBudget*, int32_t> spent;
  for (const Pod* pod : pods) {
    const auto budgets = budgets_.find(pod->ns);
    if (budgets == budgets_.end() || pod->labels == Labels()) continue;
    for (const DisruptionBudget* budget : budgets->second) {
      const auto& counted = budget->disrupted_pods;
      if (budget->selector.Matches(pod->labels) &&
          std::ranges::find(counted, pod->name) == counted.end() &&
          ++spent[budget] > budget->disruptions_allowed) {
        over_budget.insert(pod);
      }
    }
  }
  return over_budget;
}

std::optional<Eviction> VictimFinder::On(NodeId node,
                                         absl::Span<const Pod* const> doomed) {
  std::vector<const Pod*> lesser = subject_.nodes()[node].pods;
  std::erase_if(lesser, [&](const Pod* pod) {
    return pod->spec->priority >= subject_.spec().priority;
  });
  WhatIf gone(trial_.index());
  for (const Pod* pod : lesser) gone.Lift(*pod);
  if (lesser.empty() || !trial_.Fits(AllRules(), node)) return std::nullopt;

  SortByImportance(lesser);
  const absl::flat_hash_set<const Pod*> over_budget = Protected(lesser);
  std::ranges::stable_partition(
      lesser, [&](const Pod* pod) { return over_budget.contains(pod); });
  Eviction eviction{.node = node};
  for (const Pod* pod : lesser) {
    if (std::ranges::find(doomed, pod) == doomed.end()) {
      gone.PutBack(*pod);
      if (trial_.Fits(AllRules(), node)) continue;
      gone.Lift(*pod);
    }
    eviction.victims.push_back(pod);
    if (over_budget.contains(pod)) ++eviction.budget_violations;
  }
  if (eviction.victims.empty()) return std::nullopt;
  SortByImportance(eviction.victims);
  return eviction;
}

std::vector<std::pair<int32_t, NodeId>> VictimFinder::Screen(
    const NodeSet& candidates) {
  const Findings findings = trial_.Check(AllRules(), candidates);
  NodeSet hopeful = candidates - findings.passed();
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (rejection.remedy == Remedy::kNone) hopeful -= rejection.nodes;
  }
  // Each rule that a node fails must have a less important pod there to blame.
  for (const Findings::Rejection& rejection : findings.rejections()) {
    for (const NodeId node : rejection.nodes& hopeful) {
      if (std::ranges::none_of(
              subject_.nodes()[node].pods, [&](const Pod* pod) {
                return pod->spec->priority < subject_.spec().priority &&
                       rejection.rule->bearing(subject_, *pod).hinders;
              })) {
        hopeful.Erase(node);
      }
    }
  }
  std::vector<std::pair<int32_t, NodeId>> screened;
  for (const NodeId node : hopeful) {
    int32_t lowest = subject_.spec().priority;
    for (const Pod* pod : subject_.nodes()[node].pods)
      lowest = std::min(lowest, pod->spec->priority);
    screened.emplace_back(lowest, node);
  }
  std::ranges::sort(screened);
  return screened;
}

std::optional<Eviction> VictimFinder::Mildest(const NodeSet& candidates) {
  const auto screened = Screen(candidates);
  const size_t enough =
      std::max(kMinCandidates, screened.size() * kCandidatePercent / 100);
  std::optional<Eviction> mildest;
  size_t found = 0;
  for (const auto& [lowest, node] : screened) {
    if (found >= kMinCandidates && mildest->budget_violations == 0) {
      const bool unbeatable =
          mildest->victims.size() == 1 &&
          mildest->victims.front()->spec->priority <= lowest;
      if (unbeatable || found >= enough) break;
    }
    std::optional<Eviction> eviction = On(node);
    if (!eviction) continue;
    ++found;
    if (!mildest || IsMilder(*eviction, *mildest))
      mildest = std::move(eviction);
  }
  return mildest;
}

}  // namespace lodestone
