#ifndef LODESTONE_RULES_FRAMEWORK_NODE_CLASSES_H_
#define LODESTONE_RULES_FRAMEWORK_NODE_CLASSES_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "index/spread_tally.h"
#include "index/topology.h"

namespace lodestone {

// Divides feasible nodes into classes whose members the scores cannot tell
// apart, so that one node of each can be scored for all. Splitting too finely
// costs only time.
class NodeClasses {
 public:
  // They start as one class. `nodes` must outlive this.
  explicit NodeClasses(const NodeSet& nodes)
      : nodes_(nodes), class_of_(nodes.limit()) {}

  // Parts the nodes in `some` from the others.
  void Split(const NodeSet& some);

  // Parts nodes that have different values.
  void SplitBy(absl::FunctionRef<int64_t(NodeId)> value_of);

  const NodeSet& nodes() const { return nodes_; }

  // Parts nodes that have different counts.
  void SplitBy(const SpreadTally& tally);

  // Parts nodes whose domains have different values. A node with no domain has
  // zero.
  template <typename Value>
  void SplitBy(const Topology& topology, const std::vector<Value>& by_domain) {
    renamed_.clear();
    for (size_t domain = 0; domain < by_domain.size(); ++domain) {
      if (by_domain[domain] != 0)
        MoveOut(topology.domains()[domain].nodes, by_domain[domain]);
    }
  }

  // Ids are below count(). Some may have no members.
  uint32_t ClassOf(NodeId node) const { return class_of_[node]; }
  uint32_t count() const { return count_; }

 private:
  // Moves each node to the class that this split makes of its own and `value`.
  template <typename Set>
  void MoveOut(const Set& nodes, int64_t value) {
    // Neighbours are mostly of one class.
    uint32_t from = count_;
    uint32_t to = 0;
    nodes.ForEach([&](NodeId node) {
      if (node >= class_of_.size()) return;
      if (class_of_[node] != from || to == 0) {
        from = class_of_[node];
        to = Rename(from, value);
      }
      class_of_[node] = to;
    });
  }
  uint32_t Rename(uint32_t from, int64_t value);

  const NodeSet& nodes_;
  std::vector<uint32_t> class_of_;
  uint32_t count_ = 1;
  // Of the split under way.
  absl::flat_hash_map<std::pair<uint32_t, int64_t>, uint32_t> renamed_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_NODE_CLASSES_H_
