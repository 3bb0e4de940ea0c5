// Changes to the nodes of a view's index.

#ifndef LODESTONE_INSIGHT_SIMULATE_NODE_EDITS_H_
#define LODESTONE_INSIGHT_SIMULATE_NODE_EDITS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/node_set.h"
#include "insight/simulate/node_identities.h"
#include "kube/syntax.h"
#include "model/devices.h"
#include "model/node.h"
#include "model/pod.h"

namespace lodestone {

// For one simulation.
inline constexpr int64_t kMaxNewNodes = 5000;

// The node of that name, or else those that the selector matches. NotFound if
// there is none.
absl::StatusOr<NodeSet> SelectNodes(const NodeTable& nodes,
                                    const std::string& text);
// The same, but only those among `before` if there are any.
absl::StatusOr<NodeSet> SelectNodes(const NodeTable& nodes,
                                    const std::string& text,
                                    const NodeSet& before);

// Returns the nodes that `edit` made any difference to.
NodeSet EditNodes(Index& index, const NodeSet& nodes,
                  absl::FunctionRef<void(Node&)> edit);

// An empty `value` is a value; a null one removes the label.
void SetLabel(const Symbol& key, const Symbol* value, Node& node);
void ChangeTaint(const TaintChange& change, Node& node);
// The node controller gives a cordoned node a taint too.
void Cordon(Node& node);
// Taints it as the node controller does. It takes no pod, even one that
// tolerates that.
void SetUnreachable(Node& node);

// What a new node like an existing one would be: healthy, with
// no images or volumes, and with only the pods of its DaemonSets.
struct NodeTemplate {
  static NodeTemplate Of(const Index& index, NodeId original,
                         const NodeIdentities& identities);
  static NodeTemplate Of(const Index& index, NodeId original) {
    return Of(index, original, NodeIdentities(index));
  }

  // The first name of a copy that no node has, counting from `serial`, which
  // moves past it.
  Symbol FreeName(const NodeTable& nodes, int& serial) const;
  NodeId AddCopy(Index& index, const Symbol& name) const;

  // It has the original's name. The labels of `own_keys` are empty.
  Node node;
  // What the names of copies begin with, if not with the original's.
  std::string stem;
  // The labels that identify a node. Each copy has its name as their value.
  std::vector<Symbol> own_keys;
  std::vector<Pod> daemons;
  // Its CSINode, or null.
  ObjectPtr drivers;
  // The CSIStorageCapacities of the original alone. A new node has at least as
  // much free.
  std::vector<ObjectPtr> capacities;
  // The devices that only the original reaches.
  std::vector<ResourceSlice> slices;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_NODE_EDITS_H_
