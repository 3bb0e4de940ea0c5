#include "rules/node_resources_fit.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "model/pod.h"
#include "model/resources.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/device_claims.h"
#include "rules/framework/findings.h"
#include "rules/framework/fragmentation.h"
#include "rules/framework/profile.h"
#include "rules/framework/reason.h"
#include "rules/framework/resource_view.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kInsufficient = {"Insufficient $0"};
constexpr Cause kTooManyPods = {"Too many pods"};

struct Shortage {
  const Symbol* name;
  int64_t request;
  NodeSet nodes;
};

// The parts of a request that the containers' own requests do not show.
std::string DescribeRequest(const PodDetails& details, const Symbol& name) {
  std::string text;
  if (const ContainerRequests* peak = details.PeakOf(name))
    text = " for the init container " + peak->name.str();
  if (const int64_t overhead = details.overhead.Get(name); overhead > 0)
    absl::StrAppend(&text, ", with ", FormatAmount(name, overhead),
                    " of overhead");
  return text;
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const NodeTable& nodes = incoming.nodes();
  const Resources& requests = incoming.spec().demand.requests;
  absl::InlinedVector<Shortage, 4> shortages;
  for (const Symbol* name :
       {&CpuName(), &MemoryName(), &EphemeralStorageName()}) {
    if (requests.Get(*name) > 0)
      shortages.push_back({name, requests.Get(*name)});
  }
  for (const auto& [name, amount] : requests.extended)
    shortages.push_back({&name, amount});

  NodeSet crowded;
  for (const NodeId node : findings.candidates()) {
    if (std::ssize(nodes[node].pods) >= nodes[node].max_pods)
      crowded.Insert(node);
  }
  // Nodes that could not hold the pod even if they were empty.
  NodeSet too_small;
  for (Shortage& shortage : shortages) {
    const ResourceView view(*shortage.name);
    // Where a node does not list such a resource, DynamicResources judges it.
    const bool by_devices =
        view.extended() &&
        DeviceClassBehind(incoming.objects(), *shortage.name) != nullptr;
    for (const NodeId node : findings.candidates()) {
      const int64_t allocatable = view.Of(nodes[node].allocatable);
      if (shortage.request <= allocatable - view.Of(nodes[node].used.requests))
        continue;
      if (by_devices && allocatable == 0) continue;
      shortage.nodes.Insert(node);
      if (shortage.request > allocatable) too_small.Insert(node);
    }
  }

  const auto reject = [&](const NodeSet& failing, const Reason& reason,
                          Findings::Detail detail) {
    findings.Reject(failing - too_small, reason, Remedy::kEviction, detail);
    findings.Reject(failing & too_small, reason, Remedy::kNone, detail);
  };
  reject(crowded, {&kTooManyPods}, [&](NodeId node) {
    return absl::StrCat("the node runs ", nodes[node].pods.size(),
                        " pods, and allows ", nodes[node].max_pods);
  });
  for (const Shortage& shortage : shortages) {
    const Symbol& name = *shortage.name;
    reject(shortage.nodes, {&kInsufficient, name}, [&](NodeId node) {
      const int64_t allocatable = nodes[node].allocatable.Get(name);
      const int64_t free = std::max<int64_t>(
          0, allocatable - nodes[node].used.requests.Get(name));
      return absl::StrCat("needs ", name.view(), " ",
                          FormatAmount(name, shortage.request),
                          DescribeRequest(incoming.spec().details, name), "; ",
                          FormatAmount(name, free), " of ",
                          FormatAmount(name, allocatable), " is free");
    });
  }
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders = incoming.MayShareNodeWith(other)};
}

// It falls as more is wasted, most steeply near zero. The step there is wider
// than what default spreading can add.
int64_t ScoreOfWaste(double added) {
  const double size = std::abs(added) / (std::abs(added) + 0.5);
  return static_cast<int64_t>(added > 0 ? 45 * (1 - size) : 50 * (1 + size));
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  if (incoming.profile().strategy == Profile::Strategy::kLeastFragmented) {
    const Fragmentation fragmentation(incoming);
    for (size_t i = 0; i < feasible.size(); ++i)
      scores[i] = ScoreOfWaste(fragmentation.AddedOn(feasible[i]));
    return;
  }
  const bool pack =
      incoming.profile().strategy == Profile::Strategy::kMostAllocated;
  std::vector<int64_t> weights(feasible.size());
  for (const auto& [name, weight] : incoming.profile().fit_resources) {
    const ResourceView view(name);
    const int64_t request = view.ScoredOf(incoming.spec().demand);
    if (request == 0 && view.extended()) continue;
    for (size_t i = 0; i < feasible.size(); ++i) {
      const NodeState& state = incoming.nodes()[feasible[i]];
      const int64_t capacity = view.Of(state.allocatable);
      if (capacity == 0) continue;
      const int64_t used =
          std::min(view.ScoredOf(state.used) + request, capacity);
      scores[i] +=
          weight * ((pack ? used : capacity - used) * kMaxScore / capacity);
      weights[i] += weight;
    }
  }
  for (size_t i = 0; i < feasible.size(); ++i) {
    if (weights[i] > 0) scores[i] /= weights[i];
  }
}

}  // namespace

const Rule kNodeResourcesFit = {.name = "NodeResourcesFit",
                                .filter = Filter,
                                .influence = InfluenceOf,
                                .reports_every_reason = true,
                                .kubelet_checks = true,
                                .score = Score,
                                .reads_only_demand = true,
                                .default_weight = 1};

}  // namespace lodestone
