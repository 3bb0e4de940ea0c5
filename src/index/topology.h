#ifndef LODESTONE_INDEX_TOPOLOGY_H_
#define LODESTONE_INDEX_TOPOLOGY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/bitset.h"
#include "base/symbol.h"
#include "index/node_set.h"

namespace lodestone {

// Dense within one Topology, and reused once its last node is gone.
using DomainId = int32_t;
inline constexpr DomainId kNoDomain = -1;

// One node label key: the domain that each node is in, which is its value for
// the key, and the nodes of each domain.
class Topology {
 public:
  struct Domain {
    Symbol value;
    SparseBitset nodes;
  };

  void Add(NodeId node, const Symbol& value);
  void Remove(NodeId node);

  // The nodes that have the key.
  const NodeSet& nodes() const { return nodes_; }
  DomainId DomainOf(NodeId node) const {
    return node < domain_of_.size() ? domain_of_[node] : kNoDomain;
  }
  DomainId Find(const Symbol& value) const {
    const auto it = ids_.find(value);
    return it == ids_.end() ? kNoDomain : it->second;
  }
  // How many domains there are.
  size_t size() const { return ids_.size(); }

  // By id. An unused id has no nodes.
  const std::vector<Domain>& domains() const { return domains_; }
  // The nodes of the domain that `node` is in; none if it lacks the key.
  NodeSet Around(NodeId node) const;
  // The nodes of every domain that `tally` counts a pod in.
  NodeSet Around(const NodeTally& tally) const;

  // How many domains hold one of `nodes`.
  size_t CountDomains(const NodeSet& nodes) const;

 private:
  NodeSet nodes_;
  std::vector<DomainId> domain_of_;
  std::vector<Domain> domains_;
  std::vector<DomainId> unused_;
  absl::flat_hash_map<Symbol, DomainId> ids_;
};

// A NodeTally, added up by domain. Nodes without the key are left out.
class DomainTally {
 public:
  // Counts only the nodes of `within`, unless that is null.
  DomainTally(const Topology& topology, const NodeTally& tally,
              const NodeSet* within = nullptr);

  // The domains whose count is above zero.
  const std::vector<DomainId>& occupied() const { return occupied_; }

  int32_t CountIn(DomainId domain) const {
    return domain == kNoDomain ? 0 : counts_[domain];
  }
  int32_t CountAround(NodeId node) const {
    return CountIn(topology_.DomainOf(node));
  }
  // The nodes of every domain whose count is above `limit`, which is not
  // negative.
  NodeSet NodesAbove(int64_t limit) const;

 private:
  const Topology& topology_;
  std::vector<int32_t> counts_;
  std::vector<DomainId> occupied_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_TOPOLOGY_H_
