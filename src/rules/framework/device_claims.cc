#include "rules/framework/device_claims.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

// The name is the same on every try, so a successor finds the claim.
DeviceClaimPtr ClaimForResources(const ObjectStore& objects, const Pod& pod,
                                 const std::vector<ResourceRequest>& requests) {
  constexpr size_t kMaxStem = 200;
  DeviceNeeds needs;
  uint64_t hash = MixHashes(FoldedHash(pod.uid), FoldedHash(pod.name));
  for (const ResourceRequest& each : requests) {
    needs.requests.push_back({each.option.name, {each.option}});
    hash = MixHashes(hash, each.resource.folded_hash());
  }

  const std::string name =
      absl::StrCat(NameStem(pod.name, kMaxStem), "-extended-resources-",
                   absl::Hex(hash >> 32));
  if (const ObjectPtr& known = objects.Get(Kind::kResourceClaim, pod.ns, name))
    return std::static_pointer_cast<const ResourceClaim>(known);
  auto claim = std::make_shared<ResourceClaim>();
  static_cast<Object&>(*claim) = {
      .kind = Kind::kResourceClaim, .ns = pod.ns, .name = name};
  claim->needs = Interned<DeviceNeeds>::Of(std::move(needs));
  claim->is_for_resources = true;
  return claim;
}

}  // namespace

std::vector<std::pair<Symbol, int64_t>> PlainRequestsOf(
    const ObjectStore& objects, const PodSpec& spec) {
  auto requests = spec.demand.requests.Items();
  std::erase_if(requests, [&](const auto& each) {
    return DeviceClassBehind(objects, each.first) != nullptr;
  });
  return requests;
}

bool MayUseDevices(const ObjectStore& objects, const Pod& pod) {
  return (pod.claims && !pod.claims->devices.empty()) ||
         std::ranges::any_of(
             pod.spec->demand.requests.extended, [&](const auto& request) {
               return DeviceClassBehind(objects, request.first) != nullptr;
             });
}

std::vector<ResourceRequest> ResourceRequestsOn(const ObjectStore& objects,
                                                const Pod& pod,
                                                const Node& node) {
  std::vector<ResourceRequest> requests;
  const std::vector<ContainerRequests>& containers =
      pod.spec->details.containers;
  for (size_t i = 0; i < containers.size(); ++i) {
    if (containers[i].requests.extended.empty()) continue;
    auto items = containers[i].requests.Items();
    std::sort(items.begin(), items.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    for (size_t j = 0; j < items.size(); ++j) {
      const auto& [resource, amount] = items[j];
      const DeviceClass* device_class = DeviceClassBehind(objects, resource);
      if (device_class && node.allocatable.Get(resource) == 0)
        requests.push_back(
            {containers[i].name,
             resource,
             {.name = Symbol(absl::StrCat("container-", i, "-request-", j)),
              .device_class = Symbol(device_class->name),
              .count = amount}});
    }
  }
  return requests;
}

std::vector<DeviceClaimPtr> DeviceClaimsOf(const ObjectStore& objects,
                                           const Pod& pod, const Node* node) {
  std::vector<DeviceClaimPtr> claims;
  for (size_t i = 0; pod.claims && i < pod.claims->devices.size(); ++i) {
    auto claim = std::static_pointer_cast<const ResourceClaim>(objects.Get(
        Kind::kResourceClaim, pod.ns, pod.claims->devices[i].claim.view()));
    if (claim && std::ranges::count(claims, claim) == 0)
      claims.push_back(std::move(claim));
  }
  if (const auto requests = node ? ResourceRequestsOn(objects, pod, *node)
                                 : std::vector<ResourceRequest>();
      !requests.empty())
    claims.push_back(ClaimForResources(objects, pod, requests));
  return claims;
}

std::vector<DeviceClaimPtr> AllDeviceClaimsOf(const ObjectStore& objects,
                                              const Pod& pod) {
  const Node bare;
  return DeviceClaimsOf(objects, pod, &bare);
}

Unallocated::Unallocated(std::vector<DeviceClaimPtr> all)
    : claims(std::move(all)) {
  std::erase_if(claims, [](const DeviceClaimPtr& claim) {
    return claim->allocation.has_value();
  });
  for (const DeviceClaimPtr& claim : claims) needs.push_back(claim->needs);
}

ResourceClaim::Allocation AllocationOf(
    size_t claim, const std::vector<DeviceSearch::Pick>& picks,
    const Symbol& node) {
  ResourceClaim::Allocation allocation;
  bool is_local = false;
  NodeTerm term;
  const auto add = [](const std::vector<Requirement>& from,
                      std::vector<Requirement>& to) {
    for (const Requirement& each : from) {
      if (std::ranges::count(to, each) == 0) to.push_back(each);
    }
  };
  for (const DeviceSearch::Pick& pick : picks) {
    if (pick.claim != claim) continue;
    const Device& device = *pick.device;
    allocation.results.push_back(
        {pick.option->name, device.id, pick.option->admin_access, pick.share});
    // The API server lets a slice's selector have only one term.
    is_local |= !device.node.empty() || device.binds_to_node ||
                (device.nodes && device.nodes->size() != 1);
    if (is_local || !device.nodes) continue;
    add(device.nodes->front().labels.requirements, term.labels.requirements);
    add(device.nodes->front().names, term.names);
  }
  if (is_local) term = NodeTerm::Named(node);
  if (term != NodeTerm())
    allocation.nodes = NodeAffinity::Of(std::vector{std::move(term)});
  return allocation;
}

bool IsReservedFor(const ResourceClaim& claim, const Pod& pod) {
  return std::ranges::any_of(
      claim.reserved_for, [&](const ResourceClaim::Consumer& each) {
        return each.name == pod.name && SameUid(each.uid, pod.uid);
      });
}

}  // namespace lodestone
