// Dynamic Resource Allocation, as far as it can be judged without CEL. Too few
// free devices rule a node out. Enough of them prove nothing, since a class's
// selectors may match none.

#include "rules/dynamic_resources.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "model/devices.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/node_affinity.h"

namespace lodestone {
namespace {

constexpr Cause kNoClaim = {.message = R"(resourceclaim "$0" not found)",
                            .of_whole_pod = true};
constexpr Cause kNotMade = {
    .message =
        R"(waiting for the resourceclaim of "$0" to be created from its template)",
    .of_whole_pod = true};
constexpr Cause kClaimDeleted = {
    .message = R"(resourceclaim "$0" is being deleted)", .of_whole_pod = true};
constexpr Cause kClaimInUse = {.message = "resourceclaim in use",
                               .of_whole_pod = true};
constexpr Cause kNoClass = {.message = "device class $0 does not exist",
                            .of_whole_pod = true};
constexpr Cause kElsewhere = {"resourceclaim not available on the node"};
constexpr Cause kTooFew = {"cannot allocate all claims"};
constexpr Cause kSelectors = {
    .message = "whether the free devices suit $0, which takes CEL to tell",
    .check = "devices"};
constexpr Cause kUnnamed = {
    .message =
        "the resource claim $0, which names neither a claim nor a template",
    .check = "devices"};

constexpr size_t kMaxConsumers = 256;

using Device = ResourceSlice::Device;

// Some devices that are yet to be allocated.
struct Want {
  // Null for an extended resource.
  const ResourceClaim* claim;
  // For messages: "the claim gpu".
  std::string name;
  int64_t count = 0;
  // Where devices must meet it: a node that lists an extended resource has its
  // own.
  NodeSet nodes;
};

// Calls `visit` with each device that a claim could still get.
void ForEachFreeDevice(const ObjectStore& objects,
                       absl::FunctionRef<void(const Device&)> visit) {
  absl::flat_hash_set<Symbol> taken;
  objects.ForEach(Kind::kResourceClaim, [&](const ObjectPtr& object) {
    if (const auto& allocation =
            static_cast<const ResourceClaim&>(*object).allocation)
      taken.insert(allocation->devices.begin(), allocation->devices.end());
  });
  objects.ForEach(Kind::kResourceSlice, [&](const ObjectPtr& object) {
    for (const Device& device :
         static_cast<const ResourceSlice&>(*object).devices) {
      if (device.shared || !taken.contains(device.id)) visit(device);
    }
  });
}

// By node. A device that can be shared counts as plenty.
absl::flat_hash_map<NodeId, int64_t> CountFreeDevices(
    const CompiledPod& incoming, const NodeSet& candidates) {
  absl::flat_hash_map<NodeId, int64_t> counts;
  absl::flat_hash_map<NodeAffinity, int64_t> remote;
  ForEachFreeDevice(incoming.objects(), [&](const Device& device) {
    const int64_t count =
        device.shared ? std::numeric_limits<int32_t>::max() : 1;
    if (device.node.empty()) {
      remote[device.nodes] += count;
    } else if (const auto node = incoming.nodes().Find(device.node.view())) {
      counts[*node] += count;
    }
  });
  for (const auto& [affinity, count] : remote) {
    for (const NodeId node : incoming.nodes().Matching(affinity) & candidates)
      counts[node] += count;
  }
  return counts;
}

// Reads what the pod asks for, and rejects nodes by the claims alone.
class Wants {
 public:
  Wants(const CompiledPod& incoming, Findings& findings)
      : incoming_(incoming), objects_(incoming.objects()), findings_(findings) {
    if (!incoming.claims().devices.empty() &&
        !LacksAnyOf({Kind::kResourceClaim}, incoming, findings)) {
      for (const DeviceClaimRef& ref : incoming.claims().devices)
        ReadClaim(ref);
    }
    for (const auto& [name, amount] : incoming.spec().demand.requests.extended)
      ReadExtendedResource(name, amount);
  }

  const std::vector<Want>& unallocated() const { return wants_; }
  const std::vector<const ResourceClaim*>& allocated() const {
    return allocated_;
  }

 private:
  void Refuse(const Reason& reason, absl::string_view detail) {
    findings_.Reject(findings_.candidates(), reason, Remedy::kNone,
                     [&](NodeId) { return std::string(detail); });
  }

  void ReadClaim(const DeviceClaimRef& ref) {
    const Symbol& ns = incoming_.pod().ns;
    if (ref.claim.empty() && ref.from_template.empty())
      return findings_.LeaveUnjudged(findings_.candidates(),
                                     {&kUnnamed, ref.name});
    if (ref.claim.empty()) {
      if (LacksAnyOf({Kind::kResourceClaimTemplate}, incoming_, findings_))
        return;
      const bool exists = objects_.Get(Kind::kResourceClaimTemplate, ns,
                                       ref.from_template.view()) != nullptr;
      return Refuse(
          {&kNotMade, ref.name},
          absl::StrCat("the ResourceClaimTemplate ", ref.from_template.view(),
                       exists ? " exists" : " does not exist"));
    }
    const auto* claim = objects_.Find<ResourceClaim>(Kind::kResourceClaim, ns,
                                                     ref.claim.view());
    if (!claim) return Refuse({&kNoClaim, ref.claim}, "");
    if (claim->terminating) return Refuse({&kClaimDeleted, ref.claim}, "");
    if (claim->allocation) return CheckAllocated(*claim, *claim->allocation);
    if (std::ranges::count(wants_, claim, &Want::claim) > 0) return;
    Want& want = wants_.emplace_back(Want{.claim = claim,
                                          .name = NameOf(*claim, ref),
                                          .nodes = findings_.candidates()});
    for (const ResourceClaim::Request& request : claim->requests) {
      want.count += request.count;
      for (const Symbol& name : request.classes) {
        if (objects_.IsUnlisted(Kind::kDeviceClass) ||
            objects_.Get(Kind::kDeviceClass, Symbol(), name.view()))
          continue;
        Refuse({&kNoClass, name}, want.name + " asks for it");
      }
    }
  }

  // The same for every replica.
  static std::string NameOf(const ResourceClaim& claim,
                            const DeviceClaimRef& ref) {
    return ref.from_template.empty()
               ? "the claim " + claim.name
               : "the claim template " + ref.from_template.str();
  }

  void CheckAllocated(const ResourceClaim& claim,
                      const ResourceClaim::Allocation& allocation) {
    allocated_.push_back(&claim);
    if (claim.reserved_for.size() >= kMaxConsumers &&
        std::ranges::count(claim.reserved_for, Symbol(incoming_.pod().name)) ==
            0) {
      Refuse({&kClaimInUse},
             absl::StrCat("claim ", claim.name, " is reserved for ",
                          kMaxConsumers, " pods, the most there can be"));
    }
    if (allocation.guessed)
      findings_.LeaveUnjudged(findings_.candidates(),
                              {&kSelectors, Symbol("the claim " + claim.name)});
    findings_.Reject(
        findings_.candidates() - incoming_.nodes().Matching(allocation.nodes),
        {&kElsewhere}, Remedy::kNone, [&](NodeId node) {
          return absl::StrCat(
              "the allocation of claim ", claim.name, " ",
              DescribeMismatch(*allocation.nodes, incoming_.node(node)));
        });
  }

  void ReadExtendedResource(const Symbol& resource, int64_t amount) {
    const std::optional<std::string> device_class =
        DeviceClassBehind(objects_, resource);
    if (!device_class) return;
    Want want{.claim = nullptr,
              .name = absl::StrCat(resource.view(), " of the DeviceClass ",
                                   *device_class),
              .count = amount};
    for (const NodeId node : findings_.candidates())
      want.nodes.Set(node,
                     incoming_.nodes()[node].allocatable.Get(resource) == 0);
    if (!want.nodes.empty()) wants_.push_back(std::move(want));
  }

  const CompiledPod& incoming_;
  const ObjectStore& objects_;
  Findings& findings_;
  std::vector<Want> wants_;
  std::vector<const ResourceClaim*> allocated_;
};

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().devices.empty() ||
         std::ranges::any_of(incoming.spec().demand.requests.extended,
                             [&](const auto& request) {
                               return DeviceClassBehind(incoming.objects(),
                                                        request.first)
                                   .has_value();
                             });
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const Wants wants(incoming, findings);
  if (wants.unallocated().empty()) return;
  for (const Want& want : wants.unallocated())
    findings.LeaveUnjudged(want.nodes, {&kSelectors, Symbol(want.name)});
  if (LacksAnyOf({Kind::kResourceClaim, Kind::kResourceSlice}, incoming,
                 findings))
    return;
  auto free = CountFreeDevices(incoming, findings.candidates());
  const auto needed_on = [&](NodeId node) {
    int64_t needed = 0;
    for (const Want& want : wants.unallocated())
      needed += want.nodes.Contains(node) ? want.count : 0;
    return needed;
  };
  NodeSet short_of;
  for (const NodeId node : findings.candidates())
    short_of.Set(node, needed_on(node) > free[node]);
  findings.Reject(
      std::move(short_of), {&kTooFew}, Remedy::kNone, [&](NodeId node) {
        const std::string names = absl::StrJoin(
            wants.unallocated(), " and ",
            [](std::string* out, const Want& want) { out->append(want.name); });
        return absl::StrCat("needs ", Several(needed_on(node), "device"),
                            " for ", names, "; the node can reach ",
                            Several(free[node], "free device"));
      });
}

// Which devices a claim gets cannot be told, so it gets the node's own first.
void Take(const CompiledPod& incoming, NodeId node,
          std::vector<ObjectPtr>& changed) {
  Findings findings(NodeSet::Of(node), Details::kOmit);
  const Wants wants(incoming, findings);
  const Symbol user(incoming.pod().name);
  for (const ResourceClaim* claim : wants.allocated()) {
    if (std::ranges::count(claim->reserved_for, user) > 0) continue;
    auto shared = std::make_shared<ResourceClaim>(*claim);
    shared->reserved_for.push_back(user);
    changed.push_back(std::move(shared));
  }
  const Symbol& host = incoming.nodes()[node].name;
  std::vector<const Device*> free;
  ForEachFreeDevice(incoming.objects(), [&](const Device& device) {
    if (device.node.empty()
            ? incoming.nodes().Matching(device.nodes).Contains(node)
            : device.node == host)
      free.push_back(&device);
  });
  std::ranges::sort(free, {}, [](const Device* device) {
    return std::pair(!device->node.empty(), device->id.view());
  });
  for (const Want& want : wants.unallocated()) {
    auto claim = std::make_shared<ResourceClaim>();
    if (want.claim) {
      *claim = *want.claim;
    } else {
      static_cast<Object&>(*claim) = {
          .kind = Kind::kResourceClaim,
          .ns = incoming.pod().ns,
          .name = absl::StrCat(user.view(), "#", want.name)};
    }
    claim->reserved_for = {user};
    ResourceClaim::Allocation& allocation =
        claim->allocation.emplace(ResourceClaim::Allocation{.guessed = true});
    for (int64_t i = 0; i < want.count && !free.empty(); ++i) {
      if (!free.back()->node.empty())
        allocation.nodes = NodeAffinity::Of(std::vector{NodeTerm::Named(host)});
      if (free.back()->shared) break;
      allocation.devices.push_back(free.back()->id);
      free.pop_back();
    }
    changed.push_back(std::move(claim));
  }
}

}  // namespace

extern const Rule kDynamicResources = {.name = "DynamicResources",
                                       .use = Rule::Use::kNever,
                                       .applies = Applies,
                                       .filter = Filter,
                                       .take = Take};

bool WaitsForDeviceClaim(const ObjectStore& objects, const Pod& pod) {
  return pod.claims && !objects.IsUnlisted(Kind::kResourceClaim) &&
         std::ranges::any_of(pod.claims->devices,
                             [&](const DeviceClaimRef& ref) {
                               return !objects.Get(Kind::kResourceClaim, pod.ns,
                                                   ref.claim.view());
                             });
}

}  // namespace lodestone
