#include "insight/evictions.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "extender/reasons.h"
#include "insight/verdict.h"

namespace lodestone {
namespace {

constexpr absl::string_view kDrain = "drain";

struct Evictee {
  PodPtr pod;
  std::string cause;
  int64_t after_seconds = 0;
};

// As the taint controller decides: the first toleration that matches each
// NoExecute taint counts, and the shortest stay wins.
std::optional<Evictee> EvictionByTaint(const PodPtr& pod, const Node& node) {
  // The kubelet runs a static pod whatever becomes of its mirror.
  if (!node.taints || pod->spec->owner_kind_name == "Node") return std::nullopt;
  const std::vector<Toleration>& tolerations = pod->spec->tolerations;
  std::optional<Evictee> soonest;
  for (const Taint& taint : *node.taints) {
    if (taint.effect != Effect::kNoExecute) continue;
    const auto first = std::ranges::find_if(
        tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
    const std::optional<int64_t> stay =
        first == tolerations.end() ? 0 : first->seconds;
    if (stay && (!soonest || *stay < soonest->after_seconds)) {
      soonest = {pod, taint.ToString(), std::max<int64_t>(*stay, 0)};
    }
  }
  return soonest;
}

// In the order in which their replacements would be scheduled.
std::vector<Evictee> FindEvictees(const Disruption& disruption,
                                  const Sandbox& sandbox) {
  std::vector<Evictee> evictees;
  for (const PodPtr& pod : sandbox.Pods()) {
    const auto node = sandbox.nodes().Find(pod->node_name.view());
    if (!node || pod->terminating) continue;
    if (disruption.drained.Contains(*node) && !pod->spec->tied_to_node) {
      evictees.push_back({pod, std::string(kDrain)});
    } else if (disruption.tainted.Contains(*node)) {
      auto evictee = EvictionByTaint(pod, *sandbox.nodes()[*node].node);
      if (evictee) evictees.push_back(*std::move(evictee));
    }
  }
  std::ranges::stable_sort(evictees, {}, [](const Evictee& evictee) {
    return std::pair(evictee.after_seconds,
                     -int64_t{evictee.pod->spec->priority});
  });
  return evictees;
}

void NoteBudgets(const std::vector<Evictee>& evictees,
                 const ObjectStore& objects, v1::SimulateResponse& response) {
  absl::flat_hash_map<Symbol, std::vector<const Pod*>> drained;
  for (const Evictee& evictee : evictees) {
    if (evictee.cause != kDrain) continue;
    drained[evictee.pod->ns].push_back(evictee.pod.get());
  }
  std::set<std::string> notes;
  objects.ForEach(Kind::kPodDisruptionBudget, [&](const ObjectPtr& object) {
    const auto& budget = static_cast<const DisruptionBudget&>(*object);
    const int64_t count = std::ranges::count_if(
        drained[budget.ns],
        [&](const Pod* pod) { return budget.selector.Matches(pod->labels); });
    if (count <= budget.disruptions_allowed) return;
    notes.insert(absl::StrCat(
        "The drain would have to wait: it evicts ", Several(count, "pod"),
        " of the PodDisruptionBudget ", budget.FullName(), ", which allows ",
        budget.disruptions_allowed, " now."));
  });
  for (const std::string& note : notes) response.add_notes(note);
}

// As kube-scheduler puts it in a pod's events.
std::string CountByCause(const Findings& findings) {
  std::map<std::string, size_t> counts;
  for (const FirstReason& reason : FirstReasons(findings)) {
    counts[reason.message] += reason.nodes.size();
  }
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " ", entry.first);
  });
}

// True if the replacement found a node.
bool Replace(const Pod& evicted, Sandbox& sandbox,
             v1::SimulateResponse::Eviction& eviction) {
  Pod pod = evicted;
  pod.node_name = Symbol();
  pod.created = 0;
  {
    Trial trial(sandbox.index(), sandbox.profile(), pod, sandbox.now());
    const Findings findings = trial.Check(AllRules(), sandbox.nodes().all());
    const std::optional<NodeId> node = ChoiceOf(trial, findings);
    eviction.set_why_not(node ? "" : CountByCause(findings));
    if (!node) return false;
    eviction.set_new_node_name(sandbox.nodes()[*node].name.str());
  }
  sandbox.index().Upsert(pod.On(Symbol(eviction.new_node_name())));
  return true;
}

}  // namespace

absl::Status Evict(const Disruption& disruption, Sandbox& sandbox,
                   v1::SimulateResponse& response) {
  const std::vector<Evictee> evictees = FindEvictees(disruption, sandbox);
  NoteBudgets(evictees, sandbox.index().objects(), response);
  for (const auto& [pod, cause, after_seconds] : evictees) {
    sandbox.index().Erase(*pod);
    v1::SimulateResponse::Eviction& eviction = *response.add_evictions();
    eviction.set_pod(pod->FullName());
    eviction.set_node_name(pod->node_name.str());
    eviction.set_cause(cause);
    eviction.set_after_seconds(after_seconds);
    eviction.set_replaced(!pod->spec->owner_name.empty() &&
                          !pod->spec->tied_to_node);
  }
  // A pod that found no node may have been waiting for a later one.
  for (bool progress = true; progress;) {
    progress = false;
    for (int i = 0; i < response.evictions_size(); ++i) {
      auto& eviction = *response.mutable_evictions(i);
      if (!eviction.replaced() || !eviction.new_node_name().empty()) continue;
      RETURN_IF_ERROR(sandbox.CheckTime());
      progress |= Replace(*evictees[i].pod, sandbox, eviction);
    }
  }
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
