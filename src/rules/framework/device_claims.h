// The claims that a pod has for devices, and what it would get for them.

#ifndef LODESTONE_RULES_FRAMEWORK_DEVICE_CLAIMS_H_
#define LODESTONE_RULES_FRAMEWORK_DEVICE_CLAIMS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "index/index.h"
#include "model/devices.h"
#include "model/pod.h"
#include "rules/framework/device_search.h"

namespace lodestone {

using DeviceClaimPtr = std::shared_ptr<const ResourceClaim>;

// The requests that only a node's allocatable resources can meet.
std::vector<std::pair<Symbol, int64_t>> PlainRequestsOf(
    const ObjectStore& objects, const PodSpec& spec);

// Whether the pod has a claim, or requests a resource that a class backs.
bool MayUseDevices(const ObjectStore& objects, const Pod& pod);

// One request of the claim that stands for a pod's extended resources.
struct ResourceRequest {
  Symbol container;
  Symbol resource;
  DeviceNeeds::Option option;
};
// For the resources that a class backs and `node` does not list.
std::vector<ResourceRequest> ResourceRequestsOn(const ObjectStore& objects,
                                                const Pod& pod,
                                                const Node& node);

// The pod's claims that exist, each once. Unless `node` is null, the last is
// that for its extended resources there, if it needs one. It has no
// resource_version if it is yet to be created.
std::vector<DeviceClaimPtr> DeviceClaimsOf(const ObjectStore& objects,
                                           const Pod& pod, const Node* node);

// The same on a node that lists none of the pod's extended resources.
std::vector<DeviceClaimPtr> AllDeviceClaimsOf(const ObjectStore& objects,
                                              const Pod& pod);

// Those of them that have no allocation, and what they ask for.
struct Unallocated {
  explicit Unallocated(std::vector<DeviceClaimPtr> all);

  std::vector<DeviceClaimPtr> claims;
  DeviceTable::Needs needs;
};

// The allocation of the claim at that place in a search on `node`.
ResourceClaim::Allocation AllocationOf(
    size_t claim, const std::vector<DeviceSearch::Pick>& picks,
    const Symbol& node);

bool IsReservedFor(const ResourceClaim& claim, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_DEVICE_CLAIMS_H_
