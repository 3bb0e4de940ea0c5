#include "rules/framework/claims.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/storage.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/device_claims.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"

namespace lodestone {
namespace {

constexpr Cause kUnlisted = {"$0 could not be read"};

}  // namespace

const Claim* FindClaim(const ObjectStore& objects, const Symbol& ns,
                       const Symbol& name) {
  return objects.Find<Claim>(Kind::kPersistentVolumeClaim, ns, name.view());
}

const Volume* VolumeOf(const ObjectStore& objects, const Claim& claim) {
  return objects.Find<Volume>(Kind::kPersistentVolume, Symbol(), claim.volume);
}

const StorageClass* ClassOf(const ObjectStore& objects, const Claim& claim) {
  return objects.Find<StorageClass>(Kind::kStorageClass, Symbol(),
                                    claim.shape.storage_class.view());
}

bool WaitsForConsumer(const ObjectStore& objects, const Claim& claim) {
  if (!claim.volume.empty()) return false;
  const StorageClass* storage_class = ClassOf(objects, claim);
  return storage_class && storage_class->binds_late;
}

const Volume* VolumeReservedFor(const ObjectStore& objects,
                                const Claim& claim) {
  // The volume controller marks a volume as bound before it marks the claim.
  for (const auto* volume :
       objects.InGroup<Volume>(Kind::kPersistentVolume, Symbol(claim.name))) {
    if (volume->claim_ref && volume->Suits(claim)) return volume;
  }
  return nullptr;
}

std::vector<const Volume*> VolumesFor(const ObjectStore& objects,
                                      const Claim& claim) {
  if (const Volume* reserved = VolumeReservedFor(objects, claim))
    return {reserved};
  auto volumes = objects.InGroup<Volume>(Kind::kPersistentVolume,
                                         claim.shape.storage_class);
  std::erase_if(volumes,
                [&](const Volume* volume) { return !volume->Suits(claim); });

  std::ranges::stable_sort(
      volumes, {}, [](const Volume* volume) { return volume->shape.bytes; });
  return volumes;
}

bool MayTakeClaims(const ObjectStore& objects, const Pod& pod) {
  if (MayUseDevices(objects, pod)) {
    // A pod that has no node yet may get one that lists none of its resources.

    const auto* node =
        objects.Find<Node>(Kind::kNode, Symbol(), pod.node_name.view());
    if (!Unallocated(node ? DeviceClaimsOf(objects, pod, node)
                          : AllDeviceClaimsOf(objects, pod))
             .claims.empty())
      return true;
  }
  return pod.claims &&
         std::ranges::any_of(pod.claims->mounts, [&](const Mount& mount) {
           const Claim* claim = FindClaim(objects, pod.ns, mount.claim);
           return claim && WaitsForConsumer(objects, *claim) &&
                  claim->selected_node.empty() &&
                  !VolumeReservedFor(objects, *claim);
         });
}

void BindClaim(Claim claim, Volume volume, std::vector<ObjectPtr>& changed) {
  claim.volume = volume.name;
  claim.bound = true;
  volume.claim_ref = {claim.ns, Symbol(claim.name), claim.uid};
  volume.phase = Volume::Phase::kBound;
  changed.push_back(std::make_shared<Claim>(std::move(claim)));
  changed.push_back(std::make_shared<Volume>(std::move(volume)));
}

Volume NewVolume(const Claim& claim, const StorageClass& storage_class,
                 NodeAffinity affinity) {
  Volume volume;
  volume.kind = Kind::kPersistentVolume;
  // No real volume can have this name.
  volume.name = "pvc#" + claim.FullName();
  volume.shape = claim.shape;
  volume.affinity = std::move(affinity);
  volume.handle = {storage_class.driver, volume.name};
  volume.csi = true;
  volume.imagined = true;
  return volume;
}

bool LacksAnyOf(std::initializer_list<Kind> kinds, const CompiledPod& incoming,
                Findings& findings) {
  bool lacks = false;
  for (const Kind kind : kinds) {
    if (!incoming.objects().IsUnlisted(kind)) continue;
    findings.LeaveUnjudged(findings.candidates(), Unlisted(kind));
    lacks = true;
  }
  return lacks;
}

Reason Unlisted(Kind kind) {
  return {&kUnlisted, Symbol(InfoOf(kind).resource)};
}

bool IsAboutUnlistedKind(const Reason& reason) {
  return reason.cause == &kUnlisted;
}

}  // namespace lodestone
