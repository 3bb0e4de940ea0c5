#include "insight/explain/near_misses.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "insight/advice/slips.h"
#include "model/devices.h"
#include "model/storage.h"
#include "rules/framework/claims.h"

namespace lodestone {
namespace {

using Names = std::set<std::string>;

constexpr size_t kMaxNames = 6;

// Empty if none of `names` was probably meant.
std::string WasMeant(absl::string_view written, const Names& names) {
  const auto meant = std::ranges::find_if(
      names, [&](const std::string& name) { return IsSlipFor(written, name); });
  return meant == names.end() ? "" : absl::StrCat(" Was ", *meant, " meant?");
}

// The same, or else what there is.
std::string WhatThereIs(absl::string_view written, const Names& names) {
  if (std::string meant = WasMeant(written, names);
      !meant.empty() || names.empty())
    return meant;
  const size_t shown = std::min(names.size(), kMaxNames);
  return absl::StrCat(
      names.size() == 1 ? " There is only " : " There are ",
      absl::StrJoin(names.begin(),
                    std::next(names.begin(), static_cast<int>(shown)), ", "),
      shown < names.size()
          ? " and " +
                Several(static_cast<int64_t>(names.size() - shown), "other")
          : "",
      ".");
}

class NearMisses {
 public:
  explicit NearMisses(const CompiledPod& incoming)
      : incoming_(incoming),
        objects_(incoming.objects()),
        nodes_(incoming.nodes()) {}

  std::vector<std::string> Find() && {
    const PodSpec& spec = incoming_.spec();
    if (incoming_.AffineNodes().empty()) {
      OfLabels(spec.node_selector);
      for (const NodeTerm& term :
           spec.required_nodes.value_or(std::vector<NodeTerm>()))
        OfLabels(term.labels);
    }
    for (const auto& [name, amount] : spec.demand.requests.extended)
      OfResource(name);
    for (const Mount& mount : incoming_.claims().mounts) OfClaim(mount);
    for (const DeviceClaimRef& ref : incoming_.claims().devices) OfDevices(ref);
    return std::move(found_);
  }

 private:
  void Add(std::string sentence) {
    if (std::ranges::count(found_, sentence) == 0)
      found_.push_back(std::move(sentence));
  }

  Names NamesOf(Kind kind, const Symbol& ns = {}) const {
    Names names;
    objects_.ForEach(kind, [&](const ObjectPtr& object) {
      if (object->ns == ns) names.insert(object->name);
    });
    return names;
  }

  void OfLabels(const LabelSelector& selector) {
    for (const Requirement& requirement : selector.requirements) {
      if (requirement.op != Requirement::Operator::kIn ||
          !nodes_.Matching(LabelSelector{.requirements = {requirement}})
               .empty())
        continue;
      if (const std::optional<Requirement> meant =
              FindMeant(requirement, nodes_)) {
        const auto count = static_cast<int64_t>(
            nodes_.Matching(LabelSelector{.requirements = {*meant}}).size());
        Add(absl::StrCat("Was ", meant->ToString(),
                         " meant? That is a label of ", Several(count, "node"),
                         "."));
        continue;
      }
      Names values;
      for (const auto& domain : nodes_.topology(requirement.key).domains()) {
        if (!domain.nodes.empty()) values.insert(domain.value.str());
      }
      if (!values.empty() && requirement.key != HostnameKey())
        Add(absl::StrCat("The label ", requirement.key.view(),
                         " has other values.", WhatThereIs("", values)));
    }
  }

  void OfResource(const Symbol& resource) {
    Names names;
    for (const NodeId node : nodes_.all()) {
      if (nodes_[node].allocatable.Get(resource) > 0) return;
      for (const auto& [name, amount] : nodes_[node].allocatable.extended)
        names.insert(name.str());
    }
    if (const std::string meant = WasMeant(resource.view(), names);
        !meant.empty())
      Add(absl::StrCat("No node lists ", resource.view(), ".", meant));
  }

  void OfClaim(const Mount& mount) {
    const Claim* claim = FindClaim(objects_, incoming_.pod().ns, mount.claim);
    if (!claim) {
      const std::string meant =
          WasMeant(mount.claim.view(),
                   NamesOf(Kind::kPersistentVolumeClaim, incoming_.pod().ns));
      if (!meant.empty())
        Add(absl::StrCat("There is no claim ", mount.claim.view(), ".", meant));
      return;
    }
    const StorageClass* storage_class = ClassOf(objects_, *claim);
    if (claim->bound ||
        (storage_class && storage_class->provisions() &&
         claim->volume.empty()) ||
        !VolumesFor(objects_, *claim).empty())
      return;
    OfVolumes(*claim);
    const absl::string_view name = claim->shape.storage_class.view();
    if (storage_class || name.empty()) return;
    if (const std::string others =
            WhatThereIs(name, NamesOf(Kind::kStorageClass));
        !others.empty())
      Add(absl::StrCat("There is no StorageClass ", name, ".", others));
  }

  // Why the volume does not suit the claim, if there is just one reason.
  static std::string FaultOf(const Volume& volume, const Claim& claim) {
    const auto suits_if = [&](auto change) {
      Volume changed = volume;
      change(changed);
      return changed.Suits(claim);
    };
    if (volume.phase == Volume::Phase::kReleased && suits_if([](Volume& v) {
          v.phase = Volume::Phase::kAvailable, v.claim_ref.reset();
        }))
      return absl::StrCat("is Released. It may still hold the data of ",
                          volume.claim_ref
                              ? absl::StrCat(volume.claim_ref->ns.view(), "/",
                                             volume.claim_ref->name.view())
                              : "its last claim",
                          ", and is bound to no other claim until its "
                          "spec.claimRef is removed");
    if (suits_if([&](Volume& v) { v.shape.bytes = claim.shape.bytes; }))
      return absl::StrCat("is too small: it has ",
                          FormatAmount(Symbol(), volume.shape.bytes),
                          ", and the claim asks for ",
                          FormatAmount(Symbol(), claim.shape.bytes));
    if (suits_if([&](Volume& v) {
          v.shape.access_modes = claim.shape.access_modes,
          v.shape.block = claim.shape.block;
        }))
      return absl::StrCat("offers ", volume.shape.ToString(),
                          ", and the claim asks for ", claim.shape.ToString());
    if (suits_if([&](Volume& v) {
          v.shape.storage_class = claim.shape.storage_class;
        }))
      return volume.shape.storage_class.empty()
                 ? "has no StorageClass"
                 : "has the StorageClass " + volume.shape.storage_class.str();
    return "";
  }

  void OfVolumes(const Claim& claim) {
    constexpr size_t kMaxVolumes = 2;
    // Those of the claim's own class come first.
    std::set<std::tuple<bool, std::string, std::string>> near;
    objects_.ForEach(Kind::kPersistentVolume, [&](const ObjectPtr& object) {
      const auto& volume = static_cast<const Volume&>(*object);
      if (volume.phase == Volume::Phase::kBound ||
          (!claim.volume.empty() && claim.volume != volume.name))
        return;
      if (std::string fault = FaultOf(volume, claim); !fault.empty())
        near.emplace(volume.shape.storage_class != claim.shape.storage_class,
                     volume.name, std::move(fault));
      if (near.size() > kMaxVolumes) near.erase(std::prev(near.end()));
    });
    for (const auto& [is_of_other_class, name, fault] : near)
      Add(absl::StrCat("The volume ", name, " would suit the claim ",
                       claim.name, ", but ", fault, "."));
  }

  void OfDevices(const DeviceClaimRef& ref) {
    const auto* claim = objects_.Find<ResourceClaim>(
        Kind::kResourceClaim, incoming_.pod().ns, ref.claim.view());
    if (!claim || claim->allocation || objects_.IsUnlisted(Kind::kDeviceClass))
      return;
    const Names classes = NamesOf(Kind::kDeviceClass);
    for (const DeviceNeeds::Request& request : claim->needs->requests) {
      for (const DeviceNeeds::Option& option : request.options) {
        const Symbol& name = option.device_class;
        if (name.empty()) continue;
        Add(absl::StrCat("Its resource claim ", ref.name.view(),
                         " asks for the DeviceClass ", name.view(),
                         classes.contains(name.str())
                             ? "."
                             : ", which does not exist." +
                                   WhatThereIs(name.view(), classes)));
      }
    }
  }

  const CompiledPod& incoming_;
  const ObjectStore& objects_;
  const NodeTable& nodes_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> FindNearMisses(const CompiledPod& incoming) {
  return NearMisses(incoming).Find();
}

}  // namespace lodestone
