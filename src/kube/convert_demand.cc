// A pod's resource requests, added up as kube-scheduler does.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/text.h"
#include "kube/convert_parts.h"

namespace lodestone {
namespace {

using Statuses = google::protobuf::RepeatedPtrField<k8s::ContainerStatus>;

// Exact amounts by name. Unlike Resources, it tells an absent one from zero.
class Amounts {
 public:
  bool Has(absl::string_view name) const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return entry.first == name; });
  }
  Nanos Get(absl::string_view name) const {
    const auto* found = std::ranges::find(entries_, name, &Entry::first);
    return found == entries_.end() ? 0 : found->second;
  }
  Nanos& operator[](absl::string_view name) {
    for (Entry& entry : entries_) {
      if (entry.first == name) return entry.second;
    }
    return entries_.emplace_back(name, 0).second;
  }
  void Add(const Amounts& other) {
    for (const auto& [name, amount] : other) (*this)[name] += amount;
  }
  void RaiseTo(const Amounts& other) {
    for (const auto& [name, amount] : other) {
      Nanos& ours = (*this)[name];
      ours = std::max(ours, amount);
    }
  }

  using Entry = std::pair<absl::string_view, Nanos>;
  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return begin() + entries_.size(); }

 private:
  absl::InlinedVector<Entry, 4> entries_;
};

// The resources that a pod can request as a whole.
Amounts PodLevelPart(const Amounts& amounts) {
  Amounts part;
  for (const auto& [name, amount] : amounts) {
    if (name == "cpu" || name == "memory" ||
        absl::StartsWith(name, "hugepages-")) {
      part[name] = amount;
    }
  }
  return part;
}

Resources ToResources(const Amounts& amounts) {
  Resources resources;
  for (const auto& [name, amount] : amounts)
    resources.Add(Symbol(name), ToAmount(name, amount));
  return resources;
}

// Limits add up as requests do.
enum class Side : bool { kRequests, kLimits };

class DemandReader {
 public:
  DemandReader(const k8s::Pod& pod, Side side) : pod_(pod), side_(side) {
    pod_level_ = PodLevelPart(Read(SideOf(pod.spec().resources())));
    has_pod_level_ = pod_level_.begin() != pod_level_.end();
    if (!has_pod_level_) return;
    CountResize(pod.status(), pod_level_);
    pod_level_ = PodLevelPart(pod_level_);
  }

  // A container that lacks a request of `fallback` counts as asking for it.
  Amounts Total(const Amounts& fallback) {
    Amounts sidecars;
    Amounts init_peak;
    for (const k8s::Container& container : pod_.spec().initcontainers()) {
      if (container.restartpolicy() == "Always") {
        sidecars.Add(Requests(container, &pod_.status().initcontainerstatuses(),
                              fallback));
      } else {
        Amounts step = Requests(container, nullptr, fallback);
        step.Add(sidecars);
        init_peak.RaiseTo(step);
      }
    }
    Amounts total = sidecars;
    for (const k8s::Container& container : pod_.spec().containers()) {
      total.Add(
          Requests(container, &pod_.status().containerstatuses(), fallback));
    }

    total.RaiseTo(init_peak);
    for (const auto& [name, amount] : pod_level_) total[name] = amount;
    for (const auto& [name, amount] : Overhead()) {
      // What has no limit gets none from the overhead.
      if (side_ == Side::kRequests || total.Has(name)) total[name] += amount;
    }
    return total;
  }

  std::vector<ContainerRequests> ByContainer() {
    using Role = ContainerRequests::Role;
    std::vector<ContainerRequests> all;
    const auto add = [&](const k8s::Container& container, Role role) {
      all.push_back({Symbol(container.name()), role,
                     ToResources(Requests(container, nullptr, {}))});
    };
    for (const k8s::Container& container : pod_.spec().initcontainers())
      add(container,
          container.restartpolicy() == "Always" ? Role::kSidecar : Role::kInit);
    for (const k8s::Container& container : pod_.spec().containers())
      add(container, Role::kMain);
    return all;
  }

  const Amounts& pod_level() const { return pod_level_; }
  Amounts Overhead() { return Read(pod_.spec().overhead()); }

  bool has_pod_level() const { return has_pod_level_; }
  const absl::Status& status() const { return status_; }

 private:
  const QuantityMap& SideOf(const k8s::ResourceRequirements& resources) const {
    return side_ == Side::kLimits ? resources.limits() : resources.requests();
  }

  Amounts Read(const QuantityMap& quantities) {
    Amounts amounts;
    for (const auto& [name, quantity] : quantities) {
      const std::optional<Nanos> amount = ParseQuantity(quantity.string());
      if (amount && *amount >= 0) {
        amounts[name] = *amount;
      } else {
        status_.Update(Invalid("resources.requests.", name, ": ",
                               Quoted(quantity.string()),
                               " is not a quantity of zero or more"));
      }
    }
    return amounts;
  }

  bool ResizeIsInfeasible() const {
    return std::ranges::any_of(pod_.status().conditions(), [](const auto& c) {
      return c.type() == "PodResizePending" && c.reason() == "Infeasible";
    });
  }

  // Raises `requests` to what a resize still holds, by the status of a
  // container or of the whole pod.
  template <typename Status>
  void CountResize(const Status& status, Amounts& requests) {
    if (side_ == Side::kLimits || pod_.spec().nodename().empty() ||
        !status.has_resources())
      return;
    if (ResizeIsInfeasible()) requests = {};
    requests.RaiseTo(Read(status.resources().requests()));
    requests.RaiseTo(Read(status.allocatedresources()));
  }

  // `statuses` is null for a container that cannot be resized.
  Amounts Requests(const k8s::Container& container, const Statuses* statuses,
                   const Amounts& fallback) {
    Amounts requests = Read(SideOf(container.resources()));
    if (statuses) {
      for (const k8s::ContainerStatus& status : *statuses) {
        if (status.name() == container.name()) CountResize(status, requests);
      }
    }
    for (const auto& [name, amount] : fallback) {
      if (!requests.Has(name)) requests[name] = amount;
    }
    return requests;
  }

  const k8s::Pod& pod_;
  const Side side_;
  absl::Status status_;
  Amounts pod_level_;
  bool has_pod_level_ = false;
};

}  // namespace

absl::Status ReadDemand(const k8s::Pod& pod, PodSpec& spec) {
  DemandReader reader(pod, Side::kRequests);
  Demand& demand = spec.demand;
  const Amounts real = reader.Total({});
  demand.requests = ToResources(real);
  spec.details.overhead = ToResources(reader.Overhead());
  spec.details.containers = reader.ByContainer();
  spec.details.pod_level = ToResources(reader.pod_level());
  spec.details.limits = ToResources(DemandReader(pod, Side::kLimits).Total({}));

  constexpr int64_t kUnit = 1'000'000'000;
  Amounts fallback;
  if (!reader.has_pod_level() || !real.Has("cpu")) fallback["cpu"] = kUnit / 10;
  if (!reader.has_pod_level() || !real.Has("memory")) {
    fallback["memory"] = Nanos(200 << 20) * kUnit;
  }
  Amounts scored = reader.Total(fallback);
  demand.scored_cpu = ToMillis(scored["cpu"]);
  demand.scored_memory = ToUnits(scored["memory"]);
  return reader.status();
}

}  // namespace lodestone
