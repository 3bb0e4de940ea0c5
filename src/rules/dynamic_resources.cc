// Dynamic Resource Allocation. As in kube-scheduler, no pod is evicted for its
// devices.

#include "rules/dynamic_resources.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "model/devices.h"
#include "model/features.h"
#include "rules/framework/claims.h"
#include "rules/framework/device_claims.h"
#include "rules/framework/device_search.h"
#include "rules/framework/rule.h"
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
constexpr Cause kSelectorFails = {.message = "$0", .of_whole_pod = true};
constexpr Cause kUnknown = {.message = "whether the free devices suit $0",
                            .check = "devices"};
constexpr Cause kUnnamed = {
    .message =
        "the resource claim $0, which names neither a claim nor a template",
    .check = "devices"};
constexpr Cause kMayBeOff = {
    .message =
        "whether the cluster meets a request for $0 with devices, which takes "
        "the feature gate DRAExtendedResource",
    .check = "devices"};

constexpr size_t kMaxConsumers = 256;

using Outcome = DeviceSearch::Outcome;

void Refuse(const Reason& reason, absl::string_view detail,
            Findings& findings) {
  findings.Reject(findings.candidates(), reason, Remedy::kNone,
                  [&](NodeId) { return std::string(detail); });
}

// The same for every replica.
std::string NameOf(const ResourceClaim& claim, const CompiledPod& incoming) {
  if (claim.is_for_resources) return "its extended resources";
  const auto& refs = incoming.claims().devices;
  const auto ref =
      std::ranges::find(refs, Symbol(claim.name), &DeviceClaimRef::claim);
  return ref == refs.end() || ref->from_template.empty()
             ? "the claim " + claim.name
             : "the claim template " + ref->from_template.str();
}

void CheckExists(const DeviceClaimRef& ref, const CompiledPod& incoming,
                 Findings& findings) {
  const ObjectStore& objects = incoming.objects();
  const Symbol& ns = incoming.pod().ns;
  if (!ref.claim.empty()) {
    const auto* claim =
        objects.Find<ResourceClaim>(Kind::kResourceClaim, ns, ref.claim.view());
    if (!claim || claim->terminating)
      Refuse({claim ? &kClaimDeleted : &kNoClaim, ref.claim}, "", findings);
  } else if (ref.from_template.empty()) {
    findings.LeaveUnjudged(findings.candidates(), {&kUnnamed, ref.name});
  } else if (!LacksAnyOf({Kind::kResourceClaimTemplate}, incoming, findings)) {
    const bool exists = objects.Get(Kind::kResourceClaimTemplate, ns,
                                    ref.from_template.view()) != nullptr;
    Refuse({&kNotMade, ref.name},
           absl::StrCat("the ResourceClaimTemplate ", ref.from_template.view(),
                        exists ? " exists" : " does not exist"),
           findings);
  }
}

void CheckAllocated(const ResourceClaim& claim, const CompiledPod& incoming,
                    const NodeSet& nodes, Findings& findings) {
  const ResourceClaim::Allocation& allocation = claim.allocation.value();
  if (claim.reserved_for.size() >= kMaxConsumers &&
      !IsReservedFor(claim, incoming.pod()))
    Refuse({&kClaimInUse},
           absl::StrCat("claim ", claim.name, " is reserved for ",
                        kMaxConsumers, " pods, the most there can be"),
           findings);
  if (allocation.guessed)
    findings.LeaveUnjudged(nodes,
                           {&kUnknown, Symbol("the claim " + claim.name)});
  findings.Reject(
      nodes - incoming.nodes().Matching(allocation.nodes), {&kElsewhere},
      Remedy::kNone, [&](NodeId node) {
        return absl::StrCat(
            "the allocation of claim ", claim.name, " ",
            DescribeMismatch(*allocation.nodes, incoming.node(node)));
      });
}

// False if one is missing.
bool CheckClasses(const Unallocated& wanted, const CompiledPod& incoming,
                  Findings& findings) {
  if (incoming.objects().IsUnlisted(Kind::kDeviceClass)) return true;
  for (const DeviceClaimPtr& claim : wanted.claims) {
    for (const DeviceNeeds::Request& request : claim->needs->requests) {
      for (const DeviceNeeds::Option& option : request.options) {
        if (option.device_class.empty() ||
            incoming.objects().Get(Kind::kDeviceClass, Symbol(),
                                   option.device_class.view()))
          continue;
        Refuse({&kNoClass, option.device_class},
               NameOf(*claim, incoming) + " asks for it", findings);
        return false;
      }
    }
  }
  return true;
}

// For a node on which the search gives kError or kUnjudged.
Reason ReasonOfTrouble(const Unallocated& wanted, const CompiledPod& incoming,
                       NodeId node) {
  const Index& index = incoming.index();
  DeviceSearch search(index, wanted.needs, node);
  const Outcome outcome = search.Run();
  const auto& [place, option, selector, device] = search.trouble();
  const ResourceClaim& claim = *wanted.claims[place];
  const std::string why = selector.empty() ? ""
                                           : index.devices().selectors().Why(
                                                 selector, *device->traits);
  if (outcome != Outcome::kError)
    return {&kUnknown,
            Symbol(absl::StrCat(
                NameOf(claim, incoming), ", as ",
                !option ? "the search for them is too long"
                : selector.empty()
                    ? "its selectors or their attributes could not be read"
                    : "Lodestone does not evaluate " + Excerpt(why)))};
  const bool is_own = std::ranges::count(option->selectors, selector) > 0;
  const std::vector<Symbol>& selectors =
      is_own ? option->selectors
             : index.objects()
                   .Find<DeviceClass>(Kind::kDeviceClass, Symbol(),
                                      option->device_class.view())
                   ->selectors;
  return {&kSelectorFails,
          Symbol(absl::StrCat(
              is_own ? "claim " + claim.FullName()
                     : "class " + option->device_class.str(),
              ": selector #",
              std::ranges::find(selectors, selector) - selectors.begin(),
              ": CEL runtime error: ", Excerpt(why)))};
}

void CheckUnallocated(const Unallocated& wanted, const CompiledPod& incoming,
                      const NodeSet& nodes, Findings& findings) {
  if (wanted.claims.empty() || !CheckClasses(wanted, incoming, findings) ||
      LacksAnyOf({Kind::kResourceClaim, Kind::kResourceSlice}, incoming,
                 findings))
    return;
  // A taint can only keep the pod off a device, so a rejection still holds.
  if (incoming.features().Has(Gate::kDraDeviceTaintRules) &&
      incoming.objects().IsUnlisted(Kind::kDeviceTaintRule))
    findings.LeaveUnjudged(nodes, Unlisted(Kind::kDeviceTaintRule));
  const Index& index = incoming.index();
  const DeviceTable::Verdicts& verdicts = index.devices().Judge(
      wanted.needs, nodes, [&](NodeId node, DeviceTable::Verdicts& to) {
        const Outcome outcome = DeviceSearch(index, wanted.needs, node).Run();
        if (outcome != Outcome::kFails)
          (outcome == Outcome::kFits    ? to.fit
           : outcome == Outcome::kError ? to.failing
                                        : to.unjudged)
              .Insert(node);
      });
  // An error ends kube-scheduler's whole attempt, if it gets to that node.
  const NodeSet failing = verdicts.failing & nodes;
  if (const NodeSet reached = failing & findings.passed(); !reached.empty()) {
    const NodeId first = incoming.nodes().ByName(reached, 1).front();
    return Refuse(ReasonOfTrouble(wanted, incoming, first),
                  absl::StrCat("it happens on ", incoming.node(first).name),
                  findings);
  }
  if (const NodeSet unjudged = verdicts.unjudged & nodes; !unjudged.empty())
    findings.LeaveUnjudged(
        unjudged, ReasonOfTrouble(wanted, incoming, *unjudged.begin()));
  findings.Reject(nodes - verdicts.fit - verdicts.unjudged - failing,
                  {&kTooFew}, Remedy::kNone, [&](NodeId node) {
                    std::vector<std::string> names;
                    names.reserve(wanted.claims.size());
                    for (const DeviceClaimPtr& claim : wanted.claims)
                      names.push_back(NameOf(*claim, incoming));
                    DeviceSearch search(index, wanted.needs, node);
                    search.Run();
                    return search.WhyNot(names);
                  });
}

// The candidates, parted by which of the pod's backed resources they list.
std::vector<NodeSet> GroupsOf(const CompiledPod& incoming, Findings& findings) {
  const ObjectStore& objects = incoming.objects();
  std::vector<NodeSet> groups = {findings.candidates()};
  for (const auto& [resource, amount] :
       incoming.spec().demand.requests.extended) {
    if (!DeviceClassBehind(objects, resource)) continue;
    NodeSet listing;
    for (const NodeId node : findings.candidates())
      listing.Set(node, incoming.nodes()[node].allocatable.Get(resource) > 0);
    // While the gate is off, the API server drops every class's resource name.
    if ((objects.IsUnlisted(Kind::kDeviceClass) ||
         !incoming.features().Has(Gate::kDraExtendedResource)) &&
        objects.CountInGroup(Kind::kDeviceClass, Symbol()) ==
            objects.Count(Kind::kDeviceClass))
      findings.LeaveUnjudged(findings.candidates() - listing,
                             {&kMayBeOff, resource});
    for (size_t i = groups.size(); i-- > 0;) {
      if (NodeSet part = groups[i] & listing;
          !part.empty() && part != groups[i])
        groups[i] -= groups.emplace_back(std::move(part));
    }
  }
  return groups;
}

bool Applies(const CompiledPod& incoming) {
  return MayUseDevices(incoming.objects(), incoming.pod());
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  if (findings.candidates().empty() ||
      LacksAnyOf({Kind::kResourceClaim}, incoming, findings))
    return;
  for (const DeviceClaimRef& ref : incoming.claims().devices)
    CheckExists(ref, incoming, findings);
  for (const NodeSet& nodes : GroupsOf(incoming, findings)) {
    std::vector<DeviceClaimPtr> claims = DeviceClaimsOf(
        incoming.objects(), incoming.pod(), &incoming.node(*nodes.begin()));
    for (const DeviceClaimPtr& claim : claims) {
      if (claim->allocation) CheckAllocated(*claim, incoming, nodes, findings);
    }
    CheckUnallocated(Unallocated(std::move(claims)), incoming, nodes, findings);
  }
}

// A device may be one that several nodes reach.
Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders = MayUseDevices(incoming.objects(), other)};
}

void Take(const CompiledPod& incoming, NodeId node,
          std::vector<ObjectPtr>& changed) {
  const Pod& pod = incoming.pod();
  const std::vector<DeviceClaimPtr> claims =
      DeviceClaimsOf(incoming.objects(), pod, &incoming.node(node));
  const Unallocated wanted(claims);
  DeviceSearch search(incoming.index(), wanted.needs, node);
  const bool is_sure = search.Run() == Outcome::kFits;
  const std::vector<DeviceSearch::Pick> picks = search.Picks();
  size_t place = 0;
  for (const DeviceClaimPtr& claim : claims) {
    if (claim->allocation && IsReservedFor(*claim, pod)) continue;
    auto taken = std::make_shared<ResourceClaim>(*claim);
    taken->reserved_for.push_back({Symbol(pod.name), pod.uid});
    if (!claim->allocation)
      taken->allocation
          .emplace(AllocationOf(place++, picks, incoming.nodes()[node].name))
          .guessed = !is_sure;
    changed.push_back(std::move(taken));
  }
}

// A claim is deallocated when its last pod goes.
void GiveBack(const Index& index, const Pod& gone,
              std::vector<ObjectPtr>& changed) {
  if (!MayUseDevices(index.objects(), gone)) return;
  std::vector<const ResourceClaim*> claims;
  for (const DeviceClaimPtr& claim :
       DeviceClaimsOf(index.objects(), gone, nullptr))
    claims.push_back(claim.get());
  // The claim for its extended resources may have any name.
  if (const std::optional<NodeId> node =
          index.nodes().Find(gone.node_name.view());
      node && !gone.spec->demand.requests.extended.empty()) {
    for (const DeviceTable::Reachable& each :
         index.devices().ReachableFrom(*node)) {
      for (const DeviceTable::Holder& holder :
           index.devices().HoldersOf(each.device->id)) {
        if (holder.claim->ns == gone.ns &&
            std::ranges::count(claims, holder.claim) == 0)
          claims.push_back(holder.claim);
      }
    }
  }
  for (const ResourceClaim* claim : claims) {
    if (!IsReservedFor(*claim, gone)) continue;
    auto freed = std::make_shared<ResourceClaim>(*claim);
    std::erase_if(freed->reserved_for,
                  [&](const ResourceClaim::Consumer& each) {
                    return each.name == gone.name;
                  });
    if (freed->reserved_for.empty()) freed->allocation.reset();
    changed.push_back(std::move(freed));
  }
}

}  // namespace

extern const Rule kDynamicResources = {.name = "DynamicResources",
                                       .use = Rule::Use::kNever,
                                       .applies = Applies,
                                       .filter = Filter,
                                       .influence = InfluenceOf,
                                       .take = Take,
                                       .give_back = GiveBack};

bool WaitsForDeviceClaim(const ObjectStore& objects, const Pod& pod) {
  return pod.claims && !objects.IsUnlisted(Kind::kResourceClaim) &&
         std::ranges::any_of(pod.claims->devices,
                             [&](const DeviceClaimRef& ref) {
                               return !objects.Get(Kind::kResourceClaim, pod.ns,
                                                   ref.claim.view());
                             });
}

}  // namespace lodestone
