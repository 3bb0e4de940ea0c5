#include "engine/victims.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "engine/gangs/gang.h"
#include "index/index.h"
#include "index/savepoint.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/other_objects.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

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
  return std::tuple(eviction.budget_violations, top.spec->priority,
                    eviction.broken_gangs, sum, eviction.victims.size(),
                    -StartOf(top));
}

// Candidates with some hope, each with the lowest priority that runs on it.
std::vector<std::pair<int32_t, NodeId>> Screen(Decision& decision,
                                               const NodeSet& candidates) {
  const CompiledPod& incoming = decision.incoming();
  const Findings findings = decision.Check(AllRules(), candidates);
  NodeSet hopeful = candidates - findings.passed();
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (rejection.remedy == Remedy::kNone) hopeful -= rejection.nodes;
  }
  // Each rule that a node fails must have a less important pod there to blame.
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (decision.index().OutOfTime()) return {};
    for (const NodeId node : rejection.nodes& hopeful) {
      if (std::ranges::none_of(
              incoming.nodes()[node].pods, [&](const Pod* pod) {
                return pod->spec->priority < incoming.spec().priority &&
                       InfluenceOf(incoming, {&rejection.rule, 1}, *pod)
                           .hinders;
              })) {
        hopeful.Erase(node);
      }
    }
  }
  std::vector<std::pair<int32_t, NodeId>> screened;
  for (const NodeId node : hopeful) {
    int32_t lowest = incoming.spec().priority;
    for (const Pod* pod : incoming.nodes()[node].pods)
      lowest = std::min(lowest, pod->spec->priority);
    screened.emplace_back(lowest, node);
  }
  std::ranges::sort(screened);
  return screened;
}

}  // namespace

absl::flat_hash_set<const Pod*> OverBudget(
    const Index& index, const std::vector<const Pod*>& pods) {
  absl::flat_hash_set<const Pod*> over_budget;
  absl::flat_hash_map<const Object*, int32_t> spent;
  for (const Pod* pod : pods) {
    if (pod->labels == Labels()) continue;
    for (const Object* object :
         index.Selecting(Kind::kPodDisruptionBudget, *pod)) {
      const auto& budget = static_cast<const DisruptionBudget&>(*object);
      // To kube-scheduler, an empty selector protects nobody.
      if (!budget.selector.requirements.empty() &&
          std::ranges::count(budget.disrupted_pods, pod->name) == 0 &&
          ++spent[&budget] > budget.disruptions_allowed) {
        over_budget.insert(pod);
      }
    }
  }
  return over_budget;
}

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

std::optional<Eviction> FindVictims(Decision& decision, NodeId node,
                                    absl::Span<const Pod* const> doomed) {
  const Decision::Scope scope(decision);
  std::vector<const Pod*> lesser = decision.index().nodes()[node].pods;
  std::erase_if(lesser, [&](const Pod* pod) {
    return pod->spec->priority >= decision.incoming().spec().priority;
  });
  SortByImportance(lesser);
  std::ranges::stable_sort(lesser, {}, [&](const Pod* pod) {
    return std::pair(-int64_t{pod->spec->priority},
                     GangsBrokenBy(decision.index(), {pod}).empty());
  });
  return FindVictimsAmong(decision, node, std::move(lesser), doomed);
}

std::optional<Eviction> FindVictimsAmong(Decision& decision, NodeId node,
                                         std::vector<const Pod*> lesser,
                                         absl::Span<const Pod* const> doomed) {
  Index& index = decision.index();
  if (lesser.empty() || index.OutOfTime()) return std::nullopt;
  const Savepoint without(index);
  for (const Pod* pod : lesser) index.Lift(*pod);
  if (!decision.Fits(AllRules(), node)) return std::nullopt;

  const absl::flat_hash_set<const Pod*> over_budget = OverBudget(index, lesser);
  std::ranges::stable_partition(
      lesser, [&](const Pod* pod) { return over_budget.contains(pod); });
  Eviction eviction{.node = node};
  for (const Pod* pod : lesser) {
    if (std::ranges::find(doomed, pod) == doomed.end()) {
      Savepoint spared(index);
      index.PutBack(*pod);
      if (decision.Fits(AllRules(), node)) {
        spared.Commit();
        continue;
      }
    }
    eviction.victims.push_back(pod);
    if (over_budget.contains(pod)) ++eviction.budget_violations;
  }
  // Out of time, it would have spared nobody.
  if (eviction.victims.empty() || index.OutOfTime()) return std::nullopt;
  for (const Pod* pod : eviction.victims) index.PutBack(*pod);
  eviction.broken_gangs = GangsBrokenBy(index, eviction.victims).size();
  SortByImportance(eviction.victims);
  return eviction;
}

std::optional<Eviction> FindMildestEviction(Decision& decision,
                                            const NodeSet& candidates) {
  const Decision::Scope scope(decision);
  const auto screened = Screen(decision, candidates);
  const size_t enough =
      std::max(kMinCandidates, screened.size() * kCandidatePercent / 100);
  std::optional<Eviction> mildest;
  size_t found = 0;
  for (const auto& [lowest, node] : screened) {
    if (found >= kMinCandidates && mildest->budget_violations == 0 &&
        mildest->broken_gangs == 0) {
      const bool unbeatable =
          mildest->victims.size() == 1 &&
          mildest->victims.front()->spec->priority <= lowest;
      if (unbeatable || found >= enough) break;
    }
    std::optional<Eviction> eviction = FindVictims(decision, node);
    if (!eviction) continue;
    ++found;
    if (!mildest || IsMilder(*eviction, *mildest))
      mildest = std::move(eviction);
  }
  return mildest;
}

std::vector<const Pod*> VictimsLeaving(const NodeState& node,
                                       const PodSpec& spec) {
  std::vector<const Pod*> pods = node.pods;
  std::erase_if(pods, [&](const Pod* pod) {
    return !pod->terminating || !pod->preempted ||
           pod->spec->priority >= spec.priority;
  });
  SortByImportance(pods);
  return pods;
}

std::optional<NodeId> AwaitedNode(Decision& decision,
                                  const Nomination& nomination) {
  const NodeTable& nodes = decision.index().nodes();
  const std::optional<NodeId> node = nodes.Find(nomination.node.view());
  if (!node ||
      (!nomination.has_evicted &&
       VictimsLeaving(nodes[*node], decision.incoming().spec()).empty()))
    return std::nullopt;
  const Findings findings = decision.Check(AllRules(), NodeSet::Of(*node));
  const bool hopeless = std::ranges::count(findings.rejections(), Remedy::kNone,
                                           &Findings::Rejection::remedy) > 0;
  return hopeless && !decision.index().OutOfTime() ? std::nullopt : node;
}

}  // namespace lodestone
