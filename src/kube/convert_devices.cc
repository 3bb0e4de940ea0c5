#include "kube/convert_devices.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "k8s/devices.pb.h"
#include "kube/convert_parts.h"
#include "model/devices.h"
#include "model/pod_claims.h"
#include "model/storage.h"

namespace lodestone {
namespace {

// No allocation holds more, so a larger count changes no verdict.
constexpr int64_t kMaxCount = 1 << 20;

Symbol DeviceId(absl::string_view driver, absl::string_view pool,
                absl::string_view device) {
  return Symbol(absl::StrCat(driver, "/", pool, "/", device));
}

template <typename Message>
NodeAffinity NodesOf(const Message& message) {
  return message.has_nodeselector()
             ? NodeAffinity::Of(ToNodeTerms(message.nodeselector()))
             : NodeAffinity();
}

// A request for all matching devices has no count, and takes at least one.
ResourceClaim::Request ToRequest(const k8s::DeviceRequest& from) {
  ResourceClaim::Request request{.count = kMaxCount};
  const auto allow = [&](const auto& alternative) {
    request.classes.emplace_back(alternative.deviceclassname());
    request.count =
        std::min(request.count, std::max<int64_t>(alternative.count(), 1));
  };
  if (from.has_exactly()) allow(from.exactly());
  for (const k8s::DeviceSubRequest& alternative : from.firstavailable())
    allow(alternative);
  // With no class, it is in the form of an older API version.
  if (from.exactly().adminaccess() || request.classes.empty())
    request.count = 0;
  return request;
}

}  // namespace

void Read(const k8s::DeviceClass& from, DeviceClass& to) {
  to.extended_resource = Symbol(from.spec().extendedresourcename());
}

void Read(const k8s::ResourceClaim& from, ResourceClaim& to) {
  for (const k8s::DeviceRequest& request : from.spec().devices().requests())
    to.requests.push_back(ToRequest(request));
  for (const auto& consumer : from.status().reservedfor())
    to.reserved_for.emplace_back(consumer.name());
  to.resource_version = from.metadata().resourceversion();
  to.terminating = from.metadata().has_deletiontimestamp();
  if (!from.status().has_allocation()) return;
  to.allocation = {.nodes = NodesOf(from.status().allocation())};
  for (const auto& result : from.status().allocation().devices().results()) {
    if (!result.adminaccess())
      to.allocation->devices.push_back(
          DeviceId(result.driver(), result.pool(), result.device()));
  }
}

void Read(const k8s::ResourceSlice& from, ResourceSlice& to) {
  const k8s::ResourceSliceSpec& spec = from.spec();
  const NodeAffinity nodes = NodesOf(spec);
  for (const k8s::Device& device : spec.devices()) {
    to.devices.push_back(
        {.id = DeviceId(spec.driver(), spec.pool().name(), device.name()),
         .node = Symbol(spec.nodename().empty() ? device.nodename()
                                                : spec.nodename()),
         .nodes = nodes ? nodes : NodesOf(device),
         .shared = device.allowmultipleallocations()});
  }
}

void ReadDeviceClaims(const k8s::Pod& from, PodClaims& to) {
  for (const k8s::PodResourceClaim& entry : from.spec().resourceclaims()) {
    DeviceClaimRef ref{Symbol(entry.name()), Symbol(entry.resourceclaimname()),
                       Symbol(entry.resourceclaimtemplatename())};
    const auto& statuses = from.status().resourceclaimstatuses();
    const auto made = std::ranges::find(statuses, entry.name(),
                                        &k8s::PodResourceClaimStatus::name);
    if (made != statuses.end()) {
      // A status that names no claim says that none is needed.
      if (made->resourceclaimname().empty()) continue;
      ref.claim = Symbol(made->resourceclaimname());
    }
    to.devices.push_back(std::move(ref));
  }
}

}  // namespace lodestone
