#include "insight/advice/requests.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/resources.h"
#include "workloads/limit_range.h"

namespace lodestone {
namespace {

// Cuts the requests of one pod's containers for one resource.
class RequestCuts {
 public:
  RequestCuts(const Symbol& resource, int64_t smallest)
      : resource_(resource), smallest_(smallest) {}

  // Takes up to `wanted` off `requests`, and returns what it could not.
  int64_t Cut(absl::string_view whose, int64_t wanted, Resources& requests) {
    const int64_t from = requests.Get(resource_);
    const int64_t to = std::max({from - wanted, from - from / 2, smallest_});
    if (to >= from) return wanted;
    requests.Add(resource_, to - from);
    phrases_.push_back(absl::StrCat("of ", whose, " from ",
                                    FormatAmount(resource_, from), " to ",
                                    FormatAmount(resource_, to)));
    return wanted - (from - to);
  }

  // Says whether the containers then need no more than `target` at any time.
  bool CutContainers(int64_t target,
                     std::vector<ContainerRequests>& containers) {
    std::vector<ContainerRequests*> running;
    int64_t excess = -target;
    for (ContainerRequests& container : containers) {
      if (container.role == ContainerRequests::Role::kInit) continue;
      running.push_back(&container);
      excess += container.requests.Get(resource_);
    }
    std::ranges::stable_sort(running, std::greater(),
                             [&](const ContainerRequests* each) {
                               return each->requests.Get(resource_);
                             });
    for (ContainerRequests* container : running)
      excess = Cut(NameOf(*container), excess, container->requests);
    int64_t sidecars = 0;
    for (ContainerRequests& container : containers) {
      const int64_t own = container.requests.Get(resource_);
      if (container.role == ContainerRequests::Role::kSidecar) sidecars += own;
      if (container.role == ContainerRequests::Role::kInit &&
          Cut(NameOf(container), sidecars + own - target, container.requests) >
              0)
        return false;
    }
    return excess <= 0;
  }

  std::string Text() const {
    // Kubernetes wants the two equal for anything but its three own resources.
    const bool with_limit = resource_ != CpuName() &&
                            resource_ != MemoryName() &&
                            resource_ != EphemeralStorageName();
    return absl::StrCat("lower the ", resource_.view(),
                        with_limit ? " request and limit " : " request ",
                        absl::StrJoin(phrases_, ", and "));
  }

 private:
  static std::string NameOf(const ContainerRequests& container) {
    return absl::StrCat(container.role == ContainerRequests::Role::kMain
                            ? "the container "
                            : "the init container ",
                        container.name.view());
  }

  const Symbol& resource_;
  const int64_t smallest_;
  std::vector<std::string> phrases_;
};

}  // namespace

std::optional<Change> LowerRequest(const CompiledPod& incoming,
                                   const Symbol& resource, int64_t total) {
  // Huge pages come only in whole pages.
  if (absl::StartsWith(resource.view(), "hugepages-")) return std::nullopt;
  const PodDetails& details = incoming.spec().details;
  const int64_t target = total - details.overhead.Get(resource);
  RequestCuts cuts(resource, SmallestRequest(incoming.objects(),
                                             incoming.pod().ns, resource));
  PodDetails lowered = details;
  if (cuts.Cut("the pod", details.pod_level.Get(resource) - target,
               lowered.pod_level) > 0 ||
      !cuts.CutContainers(target, lowered.containers) || lowered == details)
    return std::nullopt;
  const auto edit =
      [resource, total,
       from = incoming.spec().demand.requests.Get(resource)](PodSpec& spec) {
        // A gang's other members may be of another size.
        if (spec.demand.requests.Get(resource) != from) return;
        spec.demand.requests.Add(resource, total - from);
        if (resource == CpuName()) spec.demand.scored_cpu += total - from;
        if (resource == MemoryName()) spec.demand.scored_memory += total - from;
      };
  return Change{.text = cuts.Text(), .edit = edit};
}

}  // namespace lodestone
