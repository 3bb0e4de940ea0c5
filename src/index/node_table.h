#ifndef LODESTONE_INDEX_NODE_TABLE_H_
#define LODESTONE_INDEX_NODE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/bitset.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/topology.h"
#include "model/node.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/storage.h"
#include "model/taint.h"

namespace lodestone {

// A node and the pods that count on it.
struct NodeState {
  // Copies of the node's own, so that scoring reads one block of memory.
  int64_t max_pods = 0;
  Resources allocatable;
  Demand used;
  std::vector<const Pod*> pods;
  // Those of `pods` that have host ports.
  std::vector<const Pod*> port_users;
  // Those that have claims or inline disks, and how many of both there are.
  std::vector<const Pod*> volume_users;
  int64_t volumes = 0;
  Symbol name;
  NodePtr node;
};

// The nodes, by id, name, label, taints and image.
class NodeTable {
 public:
  struct ImageState {
    // As reported by the first node that had it.
    int64_t size = 0;
    SparseBitset nodes;
  };

  // Adds `node`, or replaces the node of its name, which keeps its id and pods.
  NodeId Upsert(NodePtr node);
  // The node must have no pods.
  void Erase(NodeId id);

  void AddPod(NodeId id, const Pod& pod);
  void RemovePod(NodeId id, const Pod& pod);
  // Counts the node as changed.
  void Touch(NodeId id);

  std::optional<NodeId> Find(absl::string_view name) const {
    const auto it = ids_.find(name);
    return it == ids_.end() ? std::nullopt : std::optional(it->second);
  }
  const NodeState& operator[](NodeId id) const { return states_[id]; }
  size_t size() const { return ids_.size(); }
  const NodeSet& all() const { return all_; }
  const NodeSet& unschedulable() const { return unschedulable_; }
  // Rises when a node, the pods on it or its devices change.
  uint64_t version() const { return version_; }
  // Rises when a node comes, goes or is relabelled.
  uint64_t labels_version() const { return labels_version_; }
  // The ids, in use or not, that have changed since `version`.
  NodeSet ChangedSince(uint64_t version) const;

  // The nodes that have Cattle's require_any annotation.
  const NodeSet& exclusive() const { return exclusive_; }

  // Empty if no node has the key. The empty key makes each node a domain.
  const Topology& topology(const Symbol& key) const;
  // By each key that some node has.
  const absl::node_hash_map<Symbol, Topology>& topologies() const {
    return topologies_;
  }
  // The domain of `key` around `nodes`, if they are just one node and it holds
  // fewer than `max_pods`. Scanning it can then stand in for a wider search.
  std::optional<NodeSet> SmallDomain(const Symbol& key, const NodeSet& nodes,
                                     size_t max_pods) const;

  // The first `limit` of `nodes` by name. Ids give no order that lasts.
  std::vector<NodeId> ByName(const NodeSet& nodes,
                             size_t limit = SIZE_MAX) const;

  // Each distinct set of taints but the empty one, and its nodes.
  const absl::flat_hash_map<TaintSet, SparseBitset>& taint_sets() const {
    return taint_sets_;
  }
  // Null if no node has the image.
  const ImageState* FindImage(const Symbol& name) const;

  NodeSet Matching(const LabelSelector& selector) const;
  NodeSet Matching(const NodeTerm& term) const;
  // The nodes that match any of `terms`.
  NodeSet Matching(const std::vector<NodeTerm>& terms) const;
  NodeSet Matching(const NodeAffinity& affinity) const {
    return affinity ? Matching(*affinity) : all_;
  }

 private:
  // Each moves `id` from what `before` has to what `after` has.
  void UpdateLabels(NodeId id, const Node& before, const Node& after);
  void UpdateTaints(NodeId id, const Node& before, const Node& after);
  void UpdateImages(NodeId id, const Node& before, const Node& after);
  void Update(NodeId id, const Node& before, const Node& after);

  std::vector<NodeState> states_;
  std::vector<NodeId> unused_;
  uint64_t version_ = 0;
  uint64_t labels_version_ = 0;
  // The version of the last change of each node, and of each block of 64.
  std::vector<uint64_t> changed_at_;
  std::vector<uint64_t> block_changed_at_;
  // Keys view NodeState::name.
  absl::flat_hash_map<absl::string_view, NodeId> ids_;
  NodeSet all_;
  NodeSet unschedulable_;
  NodeSet exclusive_;
  Topology by_name_;
  absl::node_hash_map<Symbol, Topology> topologies_;
  absl::flat_hash_map<TaintSet, SparseBitset> taint_sets_;
  absl::flat_hash_map<Symbol, ImageState> images_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_NODE_TABLE_H_
