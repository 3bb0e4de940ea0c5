#include "insight/capacity/losses.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "insight/advice/fix.h"
#include "insight/advice/fixes.h"
#include "insight/audit/violations.h"
#include "insight/explain/explanation.h"
#include "insight/placement.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

using Loss = v1::SimulateResponse::Outage::Loss;

constexpr int kMaxAdvisedLosses = 5;
// A fix for more pods than this is tried on the first alone.
constexpr int kMaxPodsTried = 500;

// The claim whose volume only failed nodes reach, or empty.
Symbol TyingClaim(View& view, const Pod& pod) {
  if (!pod.claims) return {};
  const std::vector<const Rule*> rules = RulesWhere(&Rule::follows_volumes);
  for (const Mount& mount : pod.claims->mounts) {
    Pod alone = pod;
    alone.claims = Interned<PodClaims>::Of({.mounts = {mount}});
    const NodeSet reach =
        view.Decide(alone).Check(rules, view.nodes().all()).passed();
    bool is_tied = !reach.empty();
    for (const NodeId node : reach)
      is_tied = is_tied && view.nodes()[node].max_pods == 0;
    if (is_tied) return mount.claim;
  }
  return {};
}

// How many of `pods` get a node with the fix. `siblings` are their workload's
// other pods, which an edit of the template reaches too.
int CountSavedBy(const Fix& fix, View& view, const std::vector<PodPtr>& pods,
                 const std::vector<PodPtr>& siblings) {
  const Savepoint tried(view.index());
  if (!fix.ApplyToCluster(view)) return 0;
  const PodEdit edit = fix.Edit();
  for (const PodPtr& sibling : edit ? siblings : std::vector<PodPtr>()) {
    view.index().Upsert(Edited(*sibling, [&](PodSpec& spec) {
      spec.terms = Edited(*sibling, edit)->spec->terms;
    }));
  }
  return static_cast<int>(
      std::ranges::count_if(pods, [&](const PodPtr& stranded) {
        const PodPtr pod = Edited(*stranded, edit);
        const std::optional<Placement> placement = FindPlacement(
            view, *pod, Candidates::ForNew(view, *pod), Fallback::kNone);
        if (placement) Place(view, *pod, *placement);
        return placement.has_value();
      }));
}

void Advise(Replacer& replacer, const std::vector<PodPtr>& pods, Loss& loss) {
  View& view = replacer.view();
  const Pod& first = *pods.front();
  Decision decision = view.Decide(first);
  std::vector<Fix> fixes = FindFixes(
      view, first,
      Explanation(decision, AllRules(), view.nodes().all(), Details::kKeep),
      /*edits_replicas=*/true);
  // Mending a node could undo a what-if, and an autoscaler has had its turn.
  std::erase_if(fixes, [&](const Fix& fix) {
    return std::ranges::any_of(fix.changes, [&](const Change& change) {
      const NodeSupply* supply = replacer.supply();
      return change.mend ||
             (change.copies > 0 && supply &&
              (supply->PoolOf(change.node) || supply->HasAdded(change.node)));
    });
  });
  const std::vector<PodPtr> siblings = view.Pods([&](const Pod& pod) {
    return pod.ns == first.ns &&
           pod.spec->owner_name == first.spec->owner_name &&
           !pod.spec->terms.empty();
  });
  const int wanted = static_cast<int>(pods.size());
  TryOnAllPods(
      0, wanted,
      [&](const Fix& fix) -> std::optional<int> {
        if (wanted > kMaxPodsTried) return std::nullopt;
        return CountSavedBy(fix, view, pods, siblings);
      },
      fixes);
  v1::Summary summary;
  WriteFixes(std::move(fixes), wanted, summary);
  loss.mutable_fixes()->Swap(summary.mutable_fixes());
}

}  // namespace

void WriteLosses(Replacer& replacer, int& searches,
                 google::protobuf::RepeatedPtrField<Loss>& to) {
  std::map<std::tuple<bool, bool, bool, bool, std::string>,
           std::pair<Loss, std::vector<PodPtr>>>
      losses;
  for (const auto& [pod, eviction] : replacer.evicted()) {
    const bool preempted = eviction->cause() == Replacer::kPreemption;
    if (!eviction->new_node_name().empty() || eviction->is_expendable() ||
        (!preempted && eviction->cause() != Replacer::kOutage))
      continue;
    const PodPtr left = replacer.LeftOver(*eviction);
    const Symbol claim = left ? TyingClaim(replacer.view(), *left) : Symbol();
    auto& [loss, pods] = losses[{!eviction->replaced(), eviction->not_judged(),
                                 preempted, !claim.empty(), WorkloadOf(*pod)}];
    if (left && claim.empty() && left->spec->gang.name.empty())
      pods.push_back(left);
    loss.set_pod_count(loss.pod_count() + 1);
    if (loss.pod_count() > 1) continue;
    loss.set_subject(WorkloadOf(*pod));
    loss.set_replaced(eviction->replaced());
    loss.set_not_judged(eviction->not_judged());
    loss.set_preempted(preempted);
    loss.set_tied_by_claim(claim.str());
    loss.set_why(eviction->why_not().empty() ? "the pod has no controller"
                                             : eviction->why_not());
  }
  int advised = 0;
  for (auto& [key, entry] : losses) {
    auto& [loss, pods] = entry;
    if (std::ssize(pods) == loss.pod_count() && searches > 0 &&
        advised++ < kMaxAdvisedLosses) {
      --searches;
      Advise(replacer, pods, loss);
    }
    *to.Add() = std::move(loss);
  }
}

}  // namespace lodestone
