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

// Which of a container's amounts is added up. They differ during a resize.
enum class Counting : uint8_t { kLargest, kSpec, kAllocated, kActuated };

class DemandReader {
 public:
  DemandReader(const k8s::Pod& pod, Side side) : pod_(pod), side_(side) {
    pod_level_ = PodLevelPart(Read(SideOf(pod.spec().resources())));
    has_pod_level_ = pod_level_.begin() != pod_level_.end();
    if (!has_pod_level_ || !Counts(pod.status())) return;
    CountResize(ReadOfPod(pod.status().allocatedresources()),
                ReadOfPod(pod.status().resources().requests()), pod_level_);
    pod_level_ = PodLevelPart(pod_level_);
  }

  // A container that lacks a request of `fallback` counts as asking for it.
  Amounts Total(const Amounts& fallback, bool by_totals = false) {
    Amounts total =
        by_totals ? LargestSum(fallback) : Sum(Counting::kLargest, fallback);
    for (const auto& [name, amount] : pod_level_) total[name] = amount;
    for (const auto& [name, amount] : Overhead()) {
      // What has no limit gets none from the overhead.
      if (side_ == Side::kRequests || total.Has(name)) total[name] += amount;
    }
    return total;
  }

  Demand ToDemand(bool by_totals) {
    constexpr int64_t kUnit = 1'000'000'000;
    const Amounts real = Total({}, by_totals);
    Amounts fallback;
    if (!has_pod_level_ || !real.Has("cpu")) fallback["cpu"] = kUnit / 10;
    if (!has_pod_level_ || !real.Has("memory"))
      fallback["memory"] = Nanos(200 << 20) * kUnit;
    const Amounts scored = Total(fallback, by_totals);
    return {.scored_cpu = ToMillis(scored.Get("cpu")),
            .scored_memory = ToUnits(scored.Get("memory")),
            .requests = ToResources(real)};
  }

  std::vector<ContainerRequests> ByContainer() {
    using Role = ContainerRequests::Role;
    std::vector<ContainerRequests> all;
    const auto add = [&](const k8s::Container& container, Role role) {
      all.push_back({Symbol(container.name()), role,
                     ToResources(Read(SideOf(container.resources())))});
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

  // A pod's status includes the overhead, which Total() adds.
  Amounts ReadOfPod(const QuantityMap& quantities) {
    Amounts amounts = Read(quantities);
    for (const auto& [name, amount] : Overhead()) {
      if (amounts.Has(name))
        amounts[name] = std::max<Nanos>(amounts[name] - amount, 0);
    }
    return amounts;
  }

  // Whether the status of a container, or of the whole pod, tells what it
  // holds.
  bool Counts(const auto& status) const {
    return side_ == Side::kRequests && !pod_.spec().nodename().empty() &&
           status.has_resources();
  }

  // Raises `requests` to what a resize still holds.
  void CountResize(const Amounts& allocated, const Amounts& actuated,
                   Amounts& requests) const {
    if (ResizeIsInfeasible()) requests = {};
    requests.RaiseTo(allocated);
    requests.RaiseTo(actuated);
  }

  Amounts Requests(const k8s::Container& container, const Statuses& statuses,
                   Counting counting) {
    const auto found = std::ranges::find(statuses, container.name(),
                                         &k8s::ContainerStatus::name);
    const k8s::ContainerStatus& status =
        found == statuses.end() ? k8s::ContainerStatus::default_instance()
                                : *found;
    Amounts requests = Read(SideOf(container.resources()));
    if (counting == Counting::kLargest && Counts(status))
      CountResize(Read(status.allocatedresources()),
                  Read(status.resources().requests()), requests);
    if (counting <= Counting::kSpec) return requests;
    if (counting == Counting::kActuated &&
        !status.resources().requests().empty())
      return Read(status.resources().requests());
    if (!status.allocatedresources().empty())
      return Read(status.allocatedresources());
    return ResizeIsInfeasible() ? Amounts() : requests;
  }

  Amounts Sum(Counting counting, const Amounts& fallback) {
    const auto requests = [&](const k8s::Container& container,
                              const Statuses& statuses, Counting how) {
      Amounts amounts = Requests(container, statuses, how);
      for (const auto& [name, amount] : fallback) {
        if (!amounts.Has(name)) amounts[name] = amount;
      }
      return amounts;
    };
    Amounts total;
    Amounts init_peak;
    const Statuses& of_init = pod_.status().initcontainerstatuses();
    for (const k8s::Container& container : pod_.spec().initcontainers()) {
      if (container.restartpolicy() == "Always") {
        total.Add(requests(container, of_init, counting));
      } else {
        // Up to 1.36, such a container counts by its spec alone.
        Amounts step =
            requests(container, of_init, std::max(counting, Counting::kSpec));
        step.Add(total);
        init_peak.RaiseTo(step);
      }
    }
    for (const k8s::Container& container : pod_.spec().containers())
      total.Add(
          requests(container, pod_.status().containerstatuses(), counting));
    total.RaiseTo(init_peak);
    return total;
  }

  Amounts LargestSum(const Amounts& fallback) {
    const k8s::PodStatus& status = pod_.status();
    Amounts total = Sum(Counting::kSpec, fallback);
    if (!status.allocatedresources().empty() &&
        !status.resources().requests().empty()) {
      CountResize(ReadOfPod(status.allocatedresources()),
                  ReadOfPod(status.resources().requests()), total);
    } else {
      CountResize(Sum(Counting::kAllocated, fallback),
                  Sum(Counting::kActuated, fallback), total);
    }
    return total;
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
  spec.demand = reader.ToDemand(/*by_totals=*/false);
  spec.details.overhead = ToResources(reader.Overhead());
  spec.details.containers = reader.ByContainer();
  spec.details.pod_level = ToResources(reader.pod_level());
  spec.details.limits = ToResources(DemandReader(pod, Side::kLimits).Total({}));
  return reader.status();
}

std::optional<Demand> DemandByTotals(const k8s::Pod& pod) {
  const k8s::PodStatus& status = pod.status();
  if (pod.spec().nodename().empty() ||
      (status.containerstatuses().empty() &&
       status.initcontainerstatuses().empty() && !status.has_resources()))
    return std::nullopt;
  return DemandReader(pod, Side::kRequests).ToDemand(/*by_totals=*/true);
}

}  // namespace lodestone
