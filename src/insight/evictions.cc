#include "insight/evictions.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "engine/decision.h"
#include "index/index.h"
#include "insight/gangs.h"
#include "insight/placement.h"
#include "insight/remarks.h"
#include "insight/violations.h"
#include "model/kind.h"
#include "model/node.h"
#include "model/object.h"
#include "model/other_objects.h"
#include "model/pod.h"
#include "model/taint.h"
#include "rules/framework/findings.h"
#include "rules/framework/first_reasons.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr int kMaxBudgetNotes = 5;
constexpr absl::string_view kPreemption = "preemption";

struct Evictee {
  PodPtr pod;
  // Nothing for a drain.
  std::optional<Taint> taint;
  int64_t after_seconds = 0;
};

// As the taint controller decides: the first toleration that matches each
// NoExecute taint counts, and the shortest time wins.
std::optional<Evictee> EvictionByTaint(const PodPtr& pod, const Node& node) {
  // The kubelet runs a static pod whatever becomes of its mirror.
  if (!node.taints || pod->spec->owner_kind_name == "Node") return std::nullopt;
  const std::vector<Toleration>& tolerations = pod->spec->tolerations;
  std::optional<Evictee> soonest;
  for (const Taint& taint : *node.taints) {
    if (taint.effect != Effect::kNoExecute) continue;
    const auto first = std::ranges::find_if(
        tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
    const std::optional<int64_t> seconds =
        first == tolerations.end() ? 0 : first->seconds;
    if (seconds && (!soonest || *seconds < soonest->after_seconds)) {
      soonest = {pod, taint, std::max<int64_t>(*seconds, 0)};
    }
  }
  return soonest;
}

// In the order in which their replacements would be scheduled.
std::vector<Evictee> FindEvictees(const Disruption& disruption,
                                  const View& view) {
  std::vector<Evictee> evictees;
  for (const PodPtr& pod : view.Pods()) {
    const auto node = view.nodes().Find(pod->node_name.view());
    if (!node || pod->terminating) continue;
    if (disruption.drained.Contains(*node) && !pod->spec->tied_to_node) {
      evictees.push_back({pod});
    } else if (disruption.tainted.Contains(*node)) {
      auto evictee = EvictionByTaint(pod, *view.nodes()[*node].node);
      if (evictee) evictees.push_back(*std::move(evictee));
    }
  }
  std::ranges::stable_sort(evictees, {}, [](const Evictee& evictee) {
    return std::pair(evictee.after_seconds,
                     -int64_t{evictee.pod->spec->priority});
  });
  return evictees;
}

void NoteBudgets(const std::vector<Evictee>& evictees, const Index& index,
                 v1::SimulateResponse& response) {
  absl::flat_hash_map<const Object*, int> counts;
  for (const Evictee& evictee : evictees) {
    if (evictee.taint) continue;
    for (const Object* budget :
         index.Selecting(Kind::kPodDisruptionBudget, *evictee.pod))
      ++counts[budget];
  }
  auto& exceeded = *response.mutable_budgets();
  for (const auto& [budget, count] : counts) {
    const int allowed =
        static_cast<const DisruptionBudget*>(budget)->disruptions_allowed;
    if (count <= allowed) continue;
    v1::SimulateResponse::Budget& entry = *exceeded.Add();
    entry.set_name(budget->FullName());
    entry.set_evicted_count(count);
    entry.set_allowed_count(allowed);
  }
  std::sort(exceeded.pointer_begin(), exceeded.pointer_end(),
            [](const auto* a, const auto* b) {
              const int more = (a->evicted_count() - a->allowed_count()) -
                               (b->evicted_count() - b->allowed_count());
              return more != 0 ? more > 0 : a->name() < b->name();
            });
  for (int i = 0; i < std::min(exceeded.size(), kMaxBudgetNotes); ++i) {
    response.add_notes(absl::StrCat("The drain would have to wait: it evicts ",
                                    Several(exceeded[i].evicted_count(), "pod"),
                                    " of the PodDisruptionBudget ",
                                    exceeded[i].name(), ", which allows ",
                                    exceeded[i].allowed_count(), " now."));
  }
  if (exceeded.size() <= kMaxBudgetNotes) return;
  response.add_notes(absl::StrCat(
      "It would also wait for ",
      Several(exceeded.size() - kMaxBudgetNotes, "more PodDisruptionBudget"),
      ". Wide and JSON output list them all."));
}

// Reports the pods that have left their nodes, and places their replacements.
class Replacer {
 public:
  Replacer(View& view, Remarks& remarks, v1::SimulateResponse& response)
      : view_(view), remarks_(remarks), response_(response) {}

  void Add(const Pod& pod, absl::string_view cause, int64_t after_seconds = 0) {
    v1::SimulateResponse::Eviction& eviction = *response_.add_evictions();
    eviction.set_pod(pod.FullName());
    eviction.set_node_name(pod.node_name.str());
    eviction.set_cause(std::string(cause));
    eviction.set_after_seconds(after_seconds);
    eviction.set_replaced(!pod.spec->owner_name.empty() &&
                          !pod.spec->tied_to_node);
    if (!eviction.replaced()) return;
    Pod successor = pod;
    successor.node_name = Symbol();
    successor.created = 0;
    JoinGang(view_, successor);
    waiting_.emplace_back(std::move(successor), &eviction);
  }

  // A pod that found no node may have been waiting for a later one.
  absl::Status Run() {
    while (PlaceSome(Resort::kPreemption) ||
           PlaceSome(Resort::kPreemptionOrWaiting)) {
    }
    for (const auto& [pod, eviction] : waiting_) {
      RETURN_IF_ERROR(view_.CheckStopped());
      eviction->set_why_not(CountByCause(
          view_.Decide(pod).Check(AllRules(), view_.nodes().all())));
    }
    return view_.CheckStopped();
  }

 private:
  bool PlaceSome(Resort resort) {
    const Candidates candidates = Candidates::Whole(view_);
    bool progress = false;
    for (auto entry = waiting_.begin();
         entry != waiting_.end() && view_.CheckStopped().ok();) {
      const auto& [pod, eviction] = *entry;
      // Without a rule that relaxes, waiting would only repeat the last try.
      const bool worth_trying =
          resort == Resort::kPreemption || pod.spec->own_rules;
      const std::optional<Placement> placement =
          worth_trying ? FindPlacement(view_, pod, candidates, resort)
                       : std::nullopt;
      if (!placement) {
        ++entry;
        continue;
      }
      Place(view_, pod, *placement);
      eviction->set_new_node_name(placement->node.str());
      remarks_.NotJudged(placement->unjudged);
      if (placement->wait > absl::ZeroDuration())
        remarks_.Note(absl::StrCat("A replacement for a pod of ",
                                   WorkloadOf(pod), " waits ",
                                   absl::FormatDuration(placement->wait),
                                   ", until relaxAfter passes."));
      for (const PodPtr& victim : placement->victims) Add(*victim, kPreemption);
      entry = waiting_.erase(entry);
      progress = true;
    }
    return progress;
  }

  View& view_;
  Remarks& remarks_;
  v1::SimulateResponse& response_;
  std::list<std::pair<Pod, v1::SimulateResponse::Eviction*>> waiting_;
};

}  // namespace

absl::Status ReplaceVictims(const std::vector<PodPtr>& victims, View& view,
                            Remarks& remarks, v1::SimulateResponse& response) {
  Replacer replacer(view, remarks, response);
  for (const PodPtr& victim : victims) replacer.Add(*victim, kPreemption);
  return replacer.Run();
}

absl::Status Evict(const Disruption& disruption, View& view, Remarks& remarks,
                   v1::SimulateResponse& response) {
  const std::vector<Evictee> evictees = FindEvictees(disruption, view);
  NoteBudgets(evictees, view.index(), response);
  Replacer replacer(view, remarks, response);
  for (const auto& [pod, taint, after_seconds] : evictees) {
    Remove(view, *pod);
    replacer.Add(*pod, taint ? taint->ToString() : "drain", after_seconds);
  }
  RETURN_IF_ERROR(replacer.Run());
  if (std::ranges::any_of(evictees, [](const Evictee& evictee) {
        return evictee.after_seconds > 0;
      })) {
    response.add_notes(
        "A pod that tolerates a NoExecute taint for a while can be scheduled "
        "onto a tainted node again, and is then evicted again.");
  }
  return absl::OkStatus();
}

}  // namespace lodestone
