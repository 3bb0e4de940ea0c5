#include "index/victim_bounds.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace lodestone {
namespace {

constexpr size_t kMaxEntries = 16;

using Pods = std::span<const Pod* const>;

// What the node lacks of each resource, or with an empty name of room for pods.
using Lacks = std::vector<std::pair<Symbol, int64_t>>;

int64_t Frees(const Pod& pod, const Symbol& name) {
  return name.empty() ? 1 : pod.spec->demand.requests.Get(name);
}

Lacks LacksOf(const NodeState& node,
              const std::vector<std::pair<Symbol, int64_t>>& requests) {
  Lacks lacks = {{Symbol(), std::ssize(node.pods) + 1 - node.max_pods}};
  for (const auto& [name, amount] : requests) {
    // Devices may stand in for a resource that the node does not list.
    if (const int64_t allocatable = node.allocatable.Get(name); allocatable > 0)
      lacks.emplace_back(name,
                         node.used.requests.Get(name) + amount - allocatable);
  }
  std::erase_if(lacks, [](const auto& each) { return each.second <= 0; });
  return lacks;
}

// The fewest of `pods` that could make up for each lack. Nothing if all cannot.
std::optional<int64_t> FewestOf(Pods pods, const Lacks& lacks) {
  int64_t fewest = 1;
  std::vector<int64_t> amounts(pods.size());
  for (auto [name, lack] : lacks) {
    for (size_t i = 0; i < pods.size(); ++i) amounts[i] = Frees(*pods[i], name);
    std::ranges::sort(amounts, std::greater());
    int64_t count = 0;
    while (lack > 0 && count < std::ssize(amounts)) lack -= amounts[count++];
    if (lack > 0) return std::nullopt;
    fewest = std::max(fewest, count);
  }
  return fewest;
}

std::optional<VictimHarm> BoundOn(const NodeState& node, int32_t priority,
                                  const Lacks& lacks) {
  std::vector<const Pod*> lesser = node.pods;
  std::erase_if(
      lesser, [&](const Pod* pod) { return pod->spec->priority >= priority; });
  std::ranges::sort(lesser, {}, [](const Pod* pod) {
    return std::pair(pod->spec->priority, -VictimHarm::StartOf(*pod));
  });
  for (size_t first = 0, end = 0; first < lesser.size(); first = end) {
    const int32_t top = lesser[first]->spec->priority;
    while (end < lesser.size() && lesser[end]->spec->priority == top) ++end;
    const std::optional<int64_t> count =
        FewestOf(Pods(lesser).first(end), lacks);
    if (!count) continue;
    // The lower priorities did not suffice, so one victim has this one. With
    // the least cost, the others have the lowest.
    const int32_t lowest = lesser.front()->spec->priority;
    size_t latest = lowest == top ? *count - 1 : first;
    if (*count == 1) {
      latest = first;
      while (latest + 1 < end &&
             !FewestOf(Pods(lesser).subspan(latest, 1), lacks))
        ++latest;
    }
    // A terminating pod is not the most important, however early it started.
    const bool any_leaving =
        std::ranges::any_of(Pods(lesser).first(end), &Pod::terminating);
    return VictimHarm{
        top,
        VictimHarm::CostOf(top) + (*count - 1) * VictimHarm::CostOf(lowest),
        *count, -VictimHarm::StartOf(*lesser[any_leaving ? first : latest])};
  }
  return std::nullopt;
}

}  // namespace

const std::vector<std::optional<VictimHarm>>& VictimBounds::For(
    int32_t priority, const Resources& requests) {
  Entry& entry = entries_.Find(
      kMaxEntries,
      [&](const Entry& each) {
        return each.priority == priority && each.requests == requests;
      },
      [&] {
        return Entry{priority, requests};
      });
  entry.by_node.resize(nodes_.all().limit());
  const auto items = requests.Items();
  for (const NodeId node :
       nodes_.ChangedSince(std::exchange(entry.version, nodes_.version())) &
           nodes_.all())
    entry.by_node[node] =
        BoundOn(nodes_[node], priority, LacksOf(nodes_[node], items));
  return entry.by_node;
}

}  // namespace lodestone
