#include "engine/victims.h"

#include <algorithm>
#include <cstddef>
#include <functional>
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

auto HarmOf(const Eviction& eviction) {
  int64_t cost = 0;
  for (const Pod* victim : eviction.victims)
    cost += VictimHarm::CostOf(victim->spec->priority);
  const Pod& top = *eviction.victims.front();
  return std::tuple(eviction.budget_violations, top.spec->priority,
                    eviction.broken_gangs, cost, std::ssize(eviction.victims),
                    -VictimHarm::StartOf(top));
}

// The same for an eviction that minds no budget and no gang.
auto HarmOf(const VictimHarm& harm) {
  return std::tuple(int64_t{0}, harm.top_priority, size_t{0}, harm.cost,
                    harm.count, harm.earliness);
}

// Whether each rule that the node fails has a less important pod there to
// blame.
bool MayEvictionHelp(const CompiledPod& incoming, const Findings& findings,
                     NodeId node) {
  return std::ranges::all_of(
      findings.rejections(), [&](const Findings::Rejection& rejection) {
        return !rejection.nodes.Contains(node) ||
               std::ranges::any_of(
                   incoming.nodes()[node].pods, [&](const Pod* pod) {
                     return pod->spec->priority < incoming.spec().priority &&
                            InfluenceOf(incoming, {&rejection.rule, 1}, *pod)
                                .hinders;
                   });
      });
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
                      VictimHarm::StartOf(*pod), pod->ns.view(),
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
      // The other rules pass as they did without it.
      const auto affected = RulesWhere([&](const Rule& rule) {
        const Rule* const one = &rule;
        return InfluenceOf(decision.incoming(), {&one, 1}, *pod).hinders;
      });
      if (decision.Fits(affected, node)) {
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
  const PodSpec& spec = decision.incoming().spec();
  const Findings findings = decision.Check(AllRules(), candidates);
  NodeSet hopeful = candidates - findings.passed();
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (rejection.remedy == Remedy::kNone) hopeful -= rejection.nodes;
  }
  // A node that lacks room has not been checked without the held pods.

  const Findings with_room = decision.Check(RulesBeyondDemand(), hopeful);
  const auto& bounds =
      decision.index().victim_bounds().For(spec.priority, spec.demand.requests);
  // Equal nodes come in an order of the pod's own, so that replicas scatter.
  const uint64_t seed = FoldedHash(decision.incoming().pod().name);
  const NodeTable& nodes = decision.index().nodes();
  std::vector<std::tuple<VictimHarm, uint64_t, NodeId>> heap;
  heap.reserve(hopeful.size());
  hopeful.ForEach([&](NodeId node) {
    if (bounds[node])
      heap.emplace_back(*bounds[node],
                        MixHashes(seed, nodes[node].name.folded_hash()), node);
  });
  std::ranges::make_heap(heap, std::greater());
  // The pod's own preferences choose among the most promising.
  NodeSet promising;
  for (const auto& [bound, scatter, node] : heap) {
    if (bound == std::get<0>(heap.front())) promising.Insert(node);
  }
  const std::optional<NodeId> favourite =
      decision.Choose({promising & with_room.passed(), Details::kOmit});
  std::optional<Eviction> mildest =
      favourite ? FindVictims(decision, *favourite) : std::nullopt;
  for (; !heap.empty() && !decision.index().OutOfTime(); heap.pop_back()) {
    std::ranges::pop_heap(heap, std::greater());
    const auto [bound, scatter, node] = heap.back();
    if (mildest && HarmOf(*mildest) <= HarmOf(bound)) break;
    if (node == favourite ||
        !MayEvictionHelp(decision.incoming(), with_room, node) ||
        !MayEvictionHelp(decision.incoming(), findings, node))
      continue;
    std::optional<Eviction> eviction = FindVictims(decision, node);
    if (eviction && (!mildest || IsMilder(*eviction, *mildest)))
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
