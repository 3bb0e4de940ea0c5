#ifndef LODESTONE_INDEX_ATTACHED_VOLUMES_H_
#define LODESTONE_INDEX_ATTACHED_VOLUMES_H_

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "index/node_table.h"
#include "index/object_store.h"

namespace lodestone {

// A volume as its driver knows it. It views a pod, or the objects of a store.
struct VolumeKey {
  bool operator==(const VolumeKey&) const = default;

  absl::string_view id;
  // Empty unless the key stands for the volume that a claim has yet to get.
  absl::string_view ns;
  absl::string_view driver;
};

// Appends those of the pod's volumes that `keys` lacks.
void AddVolumeKeys(const ObjectStore& objects, const Pod& pod,
                   std::vector<VolumeKey>& keys);

// The volumes on each node. They are looked up on demand, and kept until a pod
// of the node or any storage object changes.
class AttachedVolumes {
 public:
  struct OfNode {
    // Each is there once. Those of the node's pods come first, and then those
    // that only an attachment holds.
    std::vector<VolumeKey> keys;
    size_t of_pods = 0;
  };

  // Valid until the next call of any method.
  const OfNode& Get(const ObjectStore& objects, NodeId id,
                    const NodeState& node);

  void Forget(NodeId node) { known_.erase(node); }
  void ForgetAll() {
    if (!known_.empty()) known_.clear();
  }

 private:
  absl::flat_hash_map<NodeId, OfNode> known_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_ATTACHED_VOLUMES_H_
