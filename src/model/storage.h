// Claims, volumes, and what storage drivers publish.

#ifndef LODESTONE_MODEL_STORAGE_H_
#define LODESTONE_MODEL_STORAGE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/pod_claims.h"
#include "model/selector.h"

namespace lodestone {

// Any one of the terms must match. Null stands for every node.
using NodeAffinity = Interned<std::vector<NodeTerm>>;

// What a claim asks for, or a volume offers.
struct VolumeShape {
  enum AccessMode : uint8_t {
    kReadWriteOnce = 1,
    kReadOnlyMany = 2,
    kReadWriteMany = 4,
    kReadWriteOncePod = 8
  };

  // "10Gi ReadWriteOnce".
  std::string ToString() const;

  bool operator==(const VolumeShape&) const = default;

  Symbol storage_class;
  Symbol attributes_class;
  int64_t bytes = 0;
  uint8_t access_modes = 0;
  bool block = false;
};

// In the order of their bits.
inline constexpr std::array<absl::string_view, 4> kAccessModes = {
    "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"};

struct Claim : Object {
  VolumeShape shape;
  // On the labels of volumes.
  LabelSelector selector;
  // It may be named before the claim is bound.
  std::string volume;
  // The node that a scheduler has asked for the volume to be provisioned on.
  Symbol selected_node;
  // The UID of its controlling owner, empty if it has none. Nothing if the file
  // that it came from does not tell.
  std::optional<std::string> owner_uid;
  // Kept only until it is bound.
  std::string resource_version;
  bool bound = false;
  bool lost = false;
  bool terminating = false;
};

struct Volume : Object {
  enum class Phase : uint8_t { kAvailable, kBound, kReleased, kOther };
  struct ClaimRef {
    Symbol ns;
    Symbol name;
    std::string uid;
  };

  bool IsReservedFor(const Claim& claim) const;
  // Whether `claim` could be bound to this, wherever its pod goes.
  bool Suits(const Claim& claim) const;

  Labels labels;
  VolumeShape shape;
  NodeAffinity affinity;
  VolumeHandle handle;
  std::optional<ClaimRef> claim_ref;
  // Kept only until it is bound.
  std::string resource_version;
  Phase phase = Phase::kAvailable;
  // Whether its source is `csi`, as against a disk that has migrated to a
  // driver.
  bool csi = false;
  bool terminating = false;
  // Made by a simulation.
  bool imagined = false;
  // Of such a one: whether only its provisioner can tell where it would be.
  bool guessed = false;
};

struct StorageClass : Object {
  bool provisions() const {
    return provisioner != "kubernetes.io/no-provisioner";
  }

  Symbol provisioner;
  // The CSI driver that attaches what the provisioner makes.
  Symbol driver;
  NodeAffinity allowed_topologies;
  // WaitForFirstConsumer, as against Immediate.
  bool binds_late = false;
  bool is_default = false;
  // Unix seconds. Of several default classes, the newest counts.
  int64_t created = 0;
};

// It has the name of its node.
struct CsiNode : Object {
  struct Driver {
    Symbol name;
    std::vector<Symbol> topology_keys;
    std::optional<int32_t> max_volumes;
  };

  // Null if the driver is not registered on the node.
  const Driver* Find(const Symbol& driver) const {
    const auto found = std::ranges::find(drivers, driver, &Driver::name);
    return found == drivers.end() ? nullptr : &*found;
  }

  std::vector<Driver> drivers;
};

struct CsiDriver : Object {
  bool publishes_capacity = false;
  // preventPodSchedulingIfMissing.
  bool must_be_installed = false;
};

struct StorageCapacity : Object {
  Symbol storage_class;
  LabelSelector nodes;
  // The largest volume that can be provisioned.
  int64_t max_bytes = 0;
  // What is left for all volumes together, if the driver says.
  std::optional<int64_t> free_bytes;
};

struct VolumeAttachment : Object {
  Symbol node;
  Symbol attacher;
  std::string volume;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_STORAGE_H_
