#include "insight/explain/schedulers.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "rules/framework/device_claims.h"
#include "workloads/pod_maker.h"

namespace lodestone {
namespace {

// GKE gives pods these profiles of kube-scheduler by itself.
constexpr auto kStockSchedulers = std::to_array<absl::string_view>(
    {"default-scheduler", "gke.io/default-scheduler",
     "gke.io/optimize-utilization-scheduler", "gke.io/first-fit"});

bool IsListedByAnyNode(const NodeTable& nodes, const Symbol& resource) {
  for (const NodeId node : nodes.all()) {
    if (nodes[node].allocatable.Get(resource) > 0 ||
        std::ranges::count(nodes[node].node->unavailable, resource) > 0)
      return true;
  }
  return false;
}

bool RunsPodsWith(const NodeTable& nodes, const Symbol& scheduler,
                  const Symbol& resource) {
  for (const NodeId node : nodes.all()) {
    if (nodes[node].used.requests.Get(resource) > 0 &&
        std::ranges::any_of(nodes[node].pods, [&](const Pod* pod) {
          return !pod->starting && pod->spec->scheduler_name == scheduler &&
                 pod->spec->demand.requests.Get(resource) > 0;
        }))
      return true;
  }
  return false;
}

}  // namespace

bool HasKnownScheduler(const View& view, const PodSpec& spec) {
  const EngineOptions& options = view.options();
  const absl::string_view name = spec.scheduler_name.view();
  if (std::ranges::count(kStockSchedulers, name) > 0 ||
      absl::StrContains(name, "lodestone"))
    return true;
  // Its author wrote Lodestone's rules for a scheduler that reads them.
  if (options.Serves(spec) &&
      (spec.own_rules ||
       (!spec.gang.name.empty() && spec.gang.is_in_annotation())))
    return true;
  return options.Schedules(spec) ||
         options.profiles.contains(spec.scheduler_name) ||
         std::ranges::count(options.scheduler_names, name) > 0;
}

PodPtr WithoutOthersResources(const View& view, const Pod& pod,
                              Caveats& caveats) {
  std::vector<Symbol> others;
  for (const auto& [name, amount] : pod.spec->demand.requests.extended) {
    // The own loop counts every request, and so do kubelets their huge pages.
    if (view.options().Schedules(*pod.spec) ||
        !absl::StrContains(name.view(), '/') ||
        IsListedByAnyNode(view.nodes(), name) ||
        DeviceClassBehind(view.objects(), name))
      continue;
    const bool is_used =
        RunsPodsWith(view.nodes(), pod.spec->scheduler_name, name);
    if (!is_used && HasKnownScheduler(view, *pod.spec)) continue;
    others.push_back(name);
    caveats.NotJudged(
        "unlisted-resource",
        absl::StrCat("The request for ", name.view(), ", which no node lists. ",
                     is_used ? "Pods of " : "", pod.spec->scheduler_name.view(),
                     is_used ? " run with it, so something else counts it."
                             : " may count it by itself."));
  }
  if (others.empty()) return Edited(pod, nullptr);
  return Edited(pod, [&](PodSpec& spec) {
    for (const Symbol& name : others)
      spec.demand.requests.Add(name, -spec.demand.requests.Get(name));
  });
}

}  // namespace lodestone
