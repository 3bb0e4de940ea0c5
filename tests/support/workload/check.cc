#include "tests/support/workload/check.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/reference/reference.h"

namespace lodestone::workload {
namespace {

using Pods = std::vector<const k8s::Pod*>;

const std::string& AppOf(const k8s::Pod& pod) {
  return pod.metadata().labels().at("app");
}

int Most(const std::map<std::string, int>& counts) {
  int most = 0;
  for (const auto& [name, count] : counts) most = std::max(most, count);
  return most;
}

void MeasureSpread(const reference::Cluster& cluster,
                   const std::map<std::string, Pods>& services,
                   Outcome& outcome) {
  for (const auto& [name, pods] : services) {
    std::map<std::string, int> nodes;
    std::map<std::string, int> zones;
    for (const k8s::Pod* pod : pods) {
      const std::string& node = pod->spec().nodename();
      ++nodes[node];
      ++zones[cluster.nodes.at(node).metadata().labels().at(kZone)];
    }
    int fewest = Most(zones);
    for (int zone = 0; zone < kZones; ++zone) {
      fewest = std::min(fewest, zones[ZoneName(zone)]);
    }
    const auto count = static_cast<double>(services.size());
    outcome.zone_skew += (Most(zones) - fewest) / count;
    outcome.node_stack += Most(nodes) / count;
  }
}

double CpuDeviation(const reference::Cluster& cluster,
                    std::map<std::string, int64_t> requested) {
  double sum = 0;
  double squares = 0;
  for (const auto& [name, node] : cluster.nodes) {
    const double percent = 100 * static_cast<double>(requested[name]) /
                           static_cast<double>(std::max<int64_t>(
                               reference::Allocatable(node, "cpu"), 1));
    sum += percent;
    squares += percent * percent;
  }
  const auto count = static_cast<double>(cluster.nodes.size());
  return std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
}

}  // namespace

Outcome CheckPlacements(const Workload& workload,
                        const std::vector<k8s::Pod>& placed,
                        const std::set<std::string>& evicted) {
  reference::Cluster cluster;
  for (const auto& each : workload.Namespaces()) {
    cluster.namespaces[each.metadata().name()] = each;
  }
  for (const auto& each : workload.Nodes()) {
    cluster.nodes[each.metadata().name()] = each;
  }

  // A workload's selectors stay within a service, so only a pod's own service
  // and its neighbours on the node can bear on it.
  std::map<std::string, Pods> by_service;
  std::map<std::string, Pods> by_node;
  std::map<std::string, int64_t> cpu;
  for (const k8s::Pod& pod : placed) {
    by_service[AppOf(pod)].push_back(&pod);
    by_node[pod.spec().nodename()].push_back(&pod);
    cpu[pod.spec().nodename()] += reference::RequestsOf(pod)["cpu"];
  }
  std::deque<k8s::Pod> kept;
  workload.ForEachRunning([&](const k8s::Pod& pod) {
    if (evicted.contains(pod.metadata().name())) return;
    cpu[pod.spec().nodename()] += reference::RequestsOf(pod)["cpu"];
    const auto keep = [&](auto& groups, const std::string& name) {
      if (!groups.contains(name)) return;
      groups[name].push_back(&kept.emplace_back(pod));
    };
    keep(by_service, AppOf(pod));
    keep(by_node, pod.spec().nodename());
  });

  Outcome outcome;
  for (const k8s::Pod& pod : placed) {
    Pods others = by_service[AppOf(pod)];
    for (const k8s::Pod* neighbour : by_node[pod.spec().nodename()]) {
      if (AppOf(*neighbour) != AppOf(pod)) others.push_back(neighbour);
    }
    // At its creation, when no rule has relaxed yet.
    const reference::Review review = reference::ReviewPlacement(
        cluster, pod, others, absl::FromUnixSeconds(kCreated));
    outcome.preferences += review.preferences;
    outcome.preferences_met += review.preferences_met;
    if (review.broken.empty()) continue;
    outcome.violations.push_back(
        absl::StrCat(reference::FullName(pod.metadata()), " on ",
                     pod.spec().nodename(), " breaks ", review.broken[0].rule));
  }
  for (const auto& [name, pods] : by_service) {
    if (!workload.GangKey()) break;
    std::set<std::string> domains;
    for (const k8s::Pod* pod : pods)
      domains.insert(cluster.nodes.at(pod->spec().nodename())
                         .metadata()
                         .labels()
                         .at(workload.GangKey()));
    if (domains.size() > 1 || std::ssize(pods) < workload.GangSize())
      outcome.violations.push_back(
          absl::StrCat("the gang ", name, " is not whole in one domain"));
  }
  if (evicted.size() > placed.size())
    outcome.violations.push_back(
        absl::StrCat(evicted.size(), " pods were evicted for ", placed.size()));
  MeasureSpread(cluster, by_service, outcome);
  outcome.cpu_deviation = CpuDeviation(cluster, std::move(cpu));
  return outcome;
}

}  // namespace lodestone::workload
