// The volumes and devices that one pod asks for.

#ifndef LODESTONE_MODEL_POD_CLAIMS_H_
#define LODESTONE_MODEL_POD_CLAIMS_H_

#include <string>
#include <utility>
#include <vector>

#include "base/symbol.h"

namespace lodestone {

struct Mount {
  bool operator==(const Mount&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Mount& mount) {
    return H::combine(std::move(hash), mount.claim);
  }

  // The name of a PersistentVolumeClaim.
  Symbol claim;
  // Whether the claim is made for the pod, and goes with it.
  bool ephemeral = false;
};

// What a storage driver attaches to a node.
struct VolumeHandle {
  bool operator==(const VolumeHandle&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const VolumeHandle& handle) {
    return H::combine(std::move(hash), handle.driver, handle.id);
  }

  // Empty if no CSI driver attaches the volume.
  Symbol driver;
  std::string id;
};

// A disk that the pod's spec names itself, with no claim.
struct InlineDisk {
  // Whether two pods on one node cannot have these two.
  bool ClashesWith(const InlineDisk& other) const {
    if (name.empty() || name != other.name || (read_only && other.read_only))
      return false;
    return monitors.empty() || std::ranges::find_first_of(
                                   monitors, other.monitors) != monitors.end();
  }

  bool operator==(const InlineDisk&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const InlineDisk& disk) {
    return H::combine(std::move(hash), disk.name, disk.handle);
  }

  // Such as "gcePersistentDisk logs". Empty for a type that never clashes.
  Symbol name;
  bool read_only = false;
  // Of a Ceph image.
  std::vector<Symbol> monitors;
  VolumeHandle handle;
};

// An entry of spec.resourceClaims.
struct DeviceClaimRef {
  bool operator==(const DeviceClaimRef&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceClaimRef& ref) {
    return H::combine(std::move(hash), ref.claim, ref.from_template);
  }

  Symbol name;
  // The ResourceClaim. Empty until it has been made from the template.
  Symbol claim;
  Symbol from_template;
};

struct PodClaims {
  bool operator==(const PodClaims&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodClaims& claims) {
    return H::combine(std::move(hash), claims.mounts, claims.disks,
                      claims.devices);
  }

  // Each is in the order of the pod's spec.
  std::vector<Mount> mounts;
  std::vector<InlineDisk> disks;
  std::vector<DeviceClaimRef> devices;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_POD_CLAIMS_H_
