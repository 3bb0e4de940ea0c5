#ifndef LODESTONE_INSIGHT_SIMULATE_NODE_IDENTITIES_H_
#define LODESTONE_INSIGHT_SIMULATE_NODE_IDENTITIES_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/node_set.h"
#include "model/labels.h"
#include "model/object.h"

namespace lodestone {

// Tells a label that identifies one node, such as topology.topolvm.io/node,
// from that of a zone or pool which happens to have one node. Kubernetes does
// not mark them, so this goes by how they are used.
class NodeIdentities {
 public:
  // Reads every volume. `index` must not change while this lives.
  explicit NodeIdentities(const Index& index);

  // `label` is one of the node's.
  bool Identifies(const Label& label, NodeId node) const;
  // The CSIStorageCapacities whose topology asks for `label`.
  std::vector<ObjectPtr> CapacitiesFor(const Label& label) const;

 private:
  bool IsUsedByStorage(const Label& label, const Node& node) const;

  const Index& index_;
  // The labels that the node affinity of a volume asks for, and those of them
  // whose volume has no CSI driver or cloud disk behind it.
  absl::flat_hash_set<Label> of_volumes_;
  absl::flat_hash_set<Label> of_local_volumes_;
  absl::flat_hash_map<Label, std::vector<ObjectPtr>> capacities_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_NODE_IDENTITIES_H_
