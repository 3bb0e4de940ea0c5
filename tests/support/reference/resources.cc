// Requests, NodeResourcesFit and NodeResourcesBalancedAllocation.

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "base/quantity.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

using Amounts = std::map<std::string, Nanos>;

Amounts Read(const google::protobuf::Map<std::string, k8s::Quantity>& list) {
  Amounts amounts;
  for (const auto& [name, quantity] : list) {
    amounts[name] = ParseQuantity(quantity.string()).value_or(0);
  }
  return amounts;
}

int64_t RoundUp(const std::string& resource, Nanos amount) {
  const Nanos unit = resource == "cpu" ? 1'000'000 : 1'000'000'000;
  return static_cast<int64_t>((amount + unit - 1) / unit);
}

void Add(const Amounts& amounts, Amounts& to) {
  for (const auto& [name, amount] : amounts) to[name] += amount;
}

void Raise(const Amounts& amounts, Amounts& to) {
  for (const auto& [name, amount] : amounts) {
    to[name] = std::max(to[name], amount);
  }
}

bool ResizeIsInfeasible(const k8s::Pod& pod) {
  return absl::c_any_of(pod.status().conditions(), [](const auto& each) {
    return each.type() == "PodResizePending" && each.reason() == "Infeasible";
  });
}

Amounts HeldDuringResize(const k8s::Pod& pod, const k8s::Container& container) {
  Amounts amounts = Read(container.resources().requests());
  for (const auto* statuses : {&pod.status().containerstatuses(),
                               &pod.status().initcontainerstatuses()}) {
    for (const k8s::ContainerStatus& status : *statuses) {
      if (status.name() != container.name() || !status.has_resources()) {
        continue;
      }
      if (ResizeIsInfeasible(pod)) amounts.clear();
      Raise(Read(status.resources().requests()), amounts);
      Raise(Read(status.allocatedresources()), amounts);
    }
  }
  return amounts;
}

Amounts PodLevelRequests(const k8s::Pod& pod, bool bound) {
  Amounts amounts = Read(pod.spec().resources().requests());
  if (bound && !amounts.empty() && pod.status().has_resources()) {
    if (ResizeIsInfeasible(pod)) amounts.clear();
    Raise(Read(pod.status().resources().requests()), amounts);
    Raise(Read(pod.status().allocatedresources()), amounts);
  }
  std::erase_if(amounts, [](const auto& pair) {
    return pair.first != "cpu" && pair.first != "memory" &&
           !absl::StartsWith(pair.first, "hugepages-");
  });
  return amounts;
}

// `defaults` fills in what a container does not name.
Amounts Total(const k8s::Pod& pod, bool bound, const Amounts& defaults) {
  const auto of = [&](const k8s::Container& container, bool resizable) {
    Amounts amounts = bound && resizable
                          ? HeldDuringResize(pod, container)
                          : Read(container.resources().requests());
    amounts.insert(defaults.begin(), defaults.end());
    return amounts;
  };
  Amounts sidecars;
  Amounts peak;
  for (const k8s::Container& container : pod.spec().initcontainers()) {
    if (container.restartpolicy() == "Always") {
      Add(of(container, true), sidecars);
    } else {
      Amounts step = of(container, false);
      Add(sidecars, step);
      Raise(step, peak);
    }
  }
  Amounts total = sidecars;
  for (const k8s::Container& container : pod.spec().containers()) {
    Add(of(container, true), total);
  }
  Raise(peak, total);
  for (const auto& [name, amount] : PodLevelRequests(pod, bound))
    total[name] = amount;
  Add(Read(pod.spec().overhead()), total);
  return total;
}

std::map<std::string, int64_t> UsedOn(const Scene& scene, const k8s::Node& node,
                                      bool for_scoring) {
  std::map<std::string, int64_t> used;
  for (const Placed& other : scene.placed) {
    if (other.node != &node) continue;
    ++used["pods"];
    for (const auto& [name, amount] :
         Requests(*other.pod, {.bound = true, .for_scoring = for_scoring})) {
      used[name] += amount;
    }
  }
  return used;
}

bool IsScored(const k8s::Node& node, const std::string& resource,
              int64_t request) {
  const bool native = resource == "cpu" || resource == "memory" ||
                      resource == "ephemeral-storage";
  return Allocatable(node, resource) > 0 && (native || request > 0);
}

}  // namespace

std::map<std::string, int64_t> Requests(const k8s::Pod& pod,
                                        RequestOptions options) {
  Amounts total = Total(pod, options.bound, {});
  if (options.for_scoring) {
    Amounts defaults = {{"cpu", 100'000'000},
                        {"memory", Nanos{200} * 1024 * 1024 * 1'000'000'000}};
    if (!PodLevelRequests(pod, /*bound=*/false).empty()) {
      for (const auto& [name, amount] : total) defaults.erase(name);
    }
    total = Total(pod, options.bound, defaults);
  }
  std::map<std::string, int64_t> rounded;
  for (const auto& [name, amount] : total) {
    rounded[name] = RoundUp(name, amount);
  }
  return rounded;
}

std::map<std::string, int64_t> RequestsOf(const k8s::Pod& pod) {
  return Requests(pod, {.bound = true});
}

int64_t Allocatable(const k8s::Node& node, const std::string& resource) {
  return RoundUp(resource, Read(node.status().allocatable())[resource]);
}

void CheckResources(const Scene& scene, const k8s::Node& node,
                    std::vector<Reason>& reasons) {
  std::map<std::string, int64_t> used = UsedOn(scene, node, false);
  std::vector<std::string> messages;
  bool resolvable = true;
  if (used["pods"] + 1 > Allocatable(node, "pods")) {
    messages.emplace_back("Too many pods");
  }
  for (const auto& [name, request] : Requests(*scene.pod, {})) {
    const int64_t allocatable = Allocatable(node, name);
    if (request == 0 || request <= allocatable - used[name]) continue;
    messages.push_back("Insufficient " + name);
    if (request > allocatable) resolvable = false;
  }
  for (const std::string& message : messages) {
    reasons.push_back({"NodeResourcesFit", message, resolvable});
  }
}

int64_t FitScore(const Scene& scene, const k8s::Node& node) {
  auto used = UsedOn(scene, node, true);
  auto requests = Requests(*scene.pod, {.for_scoring = true});
  int64_t sum = 0;
  int64_t weights = 0;
  for (const auto& [name, weight] : scene.settings->fit_resources) {
    if (!IsScored(node, name, requests[name])) continue;
    const int64_t capacity = Allocatable(node, name);
    const int64_t taken = std::min(capacity, used[name] + requests[name]);
    const int64_t share =
        scene.settings->most_allocated ? taken : capacity - taken;
    sum += share * 100 / capacity * weight;
    weights += weight;
  }
  return weights == 0 ? 0 : sum / weights;
}

int64_t BalanceScore(const Scene& scene, const k8s::Node& node) {
  auto used = UsedOn(scene, node, false);
  auto requests = Requests(*scene.pod, {});
  bool requests_any = false;
  std::vector<double> shares;
  for (const std::string& name : scene.settings->balanced_resources) {
    requests_any |= requests[name] > 0;
    if (!IsScored(node, name, requests[name])) continue;
    shares.push_back(
        std::min(1.0, static_cast<double>(used[name] + requests[name]) /
                          static_cast<double>(Allocatable(node, name))));
  }
  if (!requests_any) return 0;
  double deviation = 0;
  if (shares.size() == 2) {
    deviation = std::abs(shares[0] - shares[1]) / 2;
  } else if (shares.size() > 2) {
    const auto count = static_cast<double>(shares.size());
    const double mean = absl::c_accumulate(shares, 0.0) / count;
    for (double share : shares) deviation += (share - mean) * (share - mean);
    deviation = std::sqrt(deviation / count);
  }
  return static_cast<int64_t>((1 - deviation) * 100);
}

}  // namespace lodestone::reference
