#include "index/attached_volumes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "model/storage.h"

namespace lodestone {
namespace {

// A driver attaches a few hundred at most, so a scan beats a set.
void AddOnce(const VolumeKey& key, std::vector<VolumeKey>& keys) {
  if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
}

VolumeKey KeyOf(const VolumeHandle& handle) {
  return {.id = handle.id, .driver = handle.driver.view()};
}

const Volume* FindVolume(const ObjectStore& objects, absl::string_view name) {
  return objects.Find<Volume>(Kind::kPersistentVolume, Symbol(), name);
}

// Returns the PersistentVolumes among them. Each step is a loop of its own, so
// that the processor can wait for several look-ups at once.
std::vector<const Volume*> AddKeys(const ObjectStore& objects,
                                   absl::Span<const Pod* const> pods,
                                   std::vector<VolumeKey>& keys) {
  absl::InlinedVector<std::pair<const Pod*, absl::string_view>, 32> mounts;
  for (const Pod* pod : pods) {
    for (const InlineDisk& disk : pod->claims->disks)
      AddOnce(KeyOf(disk.handle), keys);
    for (const Mount& mount : pod->claims->mounts)
      mounts.emplace_back(pod, mount.claim.view());
  }
  absl::InlinedVector<const Claim*, 32> claims;
  for (const auto& [pod, name] : mounts) {
    if (const auto* claim =
            objects.Find<Claim>(Kind::kPersistentVolumeClaim, pod->ns, name))
      claims.push_back(claim);
  }
  std::vector<const Volume*> volumes;
  volumes.reserve(claims.size());
  for (const Claim* claim : claims) {
    if (const Volume* volume = FindVolume(objects, claim->volume)) {
      volumes.push_back(volume);
    } else if (const auto* of_class = objects.Find<StorageClass>(
                   Kind::kStorageClass, Symbol(),
                   claim->shape.storage_class.view())) {
      AddOnce({claim->name, claim->ns.view(), of_class->driver.view()}, keys);
    }
  }
  for (const Volume* volume : volumes) AddOnce(KeyOf(volume->handle), keys);
  return volumes;
}

}  // namespace

void AddVolumeKeys(const ObjectStore& objects, const Pod& pod,
                   std::vector<VolumeKey>& keys) {
  if (pod.claims) AddKeys(objects, {&pod}, keys);
}

const AttachedVolumes::OfNode& AttachedVolumes::Get(const ObjectStore& objects,
                                                    NodeId id,
                                                    const NodeState& node) {
  const auto [entry, is_new] = known_.try_emplace(id);
  OfNode& volumes = entry->second;
  if (!is_new) return volumes;
  volumes.keys.reserve(node.volumes);
  const std::vector<const Volume*> mounted =
      AddKeys(objects, node.volume_users, volumes.keys);
  volumes.of_pods = volumes.keys.size();
  objects.ForEachInGroup(
      Kind::kVolumeAttachment, node.name, [&](const Object& object) {
        const auto& attachment = static_cast<const VolumeAttachment&>(object);
        const auto known =
            std::ranges::find(mounted, attachment.volume, &Volume::name);
        const Volume* volume = known != mounted.end()
                                   ? *known
                                   : FindVolume(objects, attachment.volume);
        if (volume && volume->csi)
          AddOnce(
              {.id = volume->handle.id, .driver = attachment.attacher.view()},
              volumes.keys);
      });
  return volumes;
}

}  // namespace lodestone
