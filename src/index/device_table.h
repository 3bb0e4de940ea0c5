#ifndef LODESTONE_INDEX_DEVICE_TABLE_H_
#define LODESTONE_INDEX_DEVICE_TABLE_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "base/recently_used.h"
#include "index/device_selectors.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/devices.h"

namespace lodestone {

// The class whose devices can meet a request for `resource`, or null. Of
// several it is the newest.
const DeviceClass* DeviceClassBehind(const ObjectStore& objects,
                                     const Symbol& resource);

// The devices that drivers publish, by the nodes that reach them, and the
// claims that hold them. A node counts as changed when one of its devices does.
class DeviceTable {
 public:
  struct Pool {
    // Of every generation.
    std::vector<const ResourceSlice*> slices;
    // Those of the latest, by name. Empty if a device's name repeats in them.
    std::vector<const ResourceSlice*> current;
    bool is_complete = false;
    // Whether a device has binding conditions, and whether one consumes
    // counters.
    bool needs_binding = false;
    bool has_counters = false;
    // What reaches its devices, each once.
    std::vector<Symbol> nodes;
    std::vector<NodeAffinity> affinities;
  };
  struct Reachable {
    const Device* device;
    const ResourceSlice* slice;
    const Pool* pool;
  };
  struct Holder {
    const ResourceClaim* claim;
    const ResourceClaim::Result* result;
  };
  // What some claims would get on each node.
  struct Verdicts {
    NodeSet fit;
    NodeSet unjudged;
    NodeSet failing;
  };
  using Needs = std::vector<Interned<DeviceNeeds>>;

  // All must outlive this. `is_spent` says when to stop judging.
  DeviceTable(const ObjectStore& objects, NodeTable& nodes,
              const std::function<bool()>& is_spent)
      : objects_(objects), nodes_(nodes), is_spent_(is_spent) {}

  // Each follows a change of the store. Either side may be null.
  void Update(const ResourceSlice* before, const ResourceSlice* after);
  void Update(const ResourceClaim* before, const ResourceClaim* after);
  // For a DeviceClass or a DeviceTaintRule.
  void UpdateAll();

  // In the order in which they are tried: those that are ready at once first,
  // and the node's own before the others.
  std::vector<Reachable> ReachableFrom(NodeId node);
  // Admin access holds nothing.
  absl::Span<const Holder> HoldersOf(const DeviceId& device) const;
  // One that keeps such a request off the device, or null.
  const Taint* FindTaint(const Device& device,
                         const std::vector<Toleration>& tolerations) const;
  // Those that the node reaches, and that no claim holds.
  int64_t CountFree(const DeviceClass& device_class, NodeId node);
  // The slices of the pools that have a device which only this node reaches.
  std::vector<const ResourceSlice*> SlicesOf(const Symbol& node) const;
  DeviceSelectors& selectors() { return selectors_; }

  // Right for `nodes`, and valid until the next call. Replicas ask the same, so
  // `judge` is called only for the nodes that have changed since. It adds a
  // node to one of the sets, or to none.
  const Verdicts& Judge(const Needs& needs, const NodeSet& nodes,
                        absl::FunctionRef<void(NodeId, Verdicts&)> judge);

 private:
  struct Answer {
    Needs needs;
    // Of the node table.
    uint64_t version = 0;
    NodeSet known;
    Verdicts verdicts;
  };

  void File(const Pool& pool, bool present);
  void Touch(const Pool& pool);
  const NodeSet& Matching(const NodeAffinity& affinity);

  const ObjectStore& objects_;
  NodeTable& nodes_;
  const std::function<bool()>& is_spent_;
  DeviceSelectors selectors_;
  std::vector<const DeviceTaintRule*> taint_rules_;
  // By driver and name.
  absl::node_hash_map<std::pair<Symbol, Symbol>, Pool> pools_;
  absl::flat_hash_map<Symbol, std::vector<const Pool*>> local_;
  absl::flat_hash_map<NodeAffinity, std::vector<const Pool*>> remote_;
  absl::flat_hash_map<DeviceId, absl::InlinedVector<Holder, 1>> holders_;
  // For the keys of `remote_`, as of that version of the nodes' labels.
  absl::flat_hash_map<NodeAffinity, NodeSet> matching_;
  uint64_t labels_version_ = 0;
  RecentlyUsed<Answer> answers_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_DEVICE_TABLE_H_
