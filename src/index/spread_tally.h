#ifndef LODESTONE_INDEX_SPREAD_TALLY_H_
#define LODESTONE_INDEX_SPREAD_TALLY_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/pod_counts.h"
#include "index/topology.h"

namespace lodestone {

// A NodeTally, added up by domain and arranged for comparing domains. None of
// its answers walks the domains.
class SpreadTally {
 public:
  // The domains that have one count.
  struct Level {
    size_t domains = 0;
    NodeSet nodes;
  };

  // Only the pods on `counted` count. `topology` must outlive this, unchanged.
  SpreadTally(const Topology& topology, NodeSet counted,
              const NodeTally& tally);

  // Takes the counts of the `changed` nodes from `tally`.
  void Repair(const NodeSet& changed, const NodeTally& tally);

  const NodeSet& counted() const { return counted_; }
  // How many domains have a counted node.
  size_t domain_count() const { return domain_count_; }
  // By count, above zero.
  const std::map<int32_t, Level>& levels() const { return levels_; }

  int32_t CountIn(DomainId domain) const {
    return domain == kNoDomain ? 0 : by_domain_[domain];
  }
  int32_t CountAround(NodeId node) const {
    return CountIn(topology_.DomainOf(node));
  }
  // The count of the emptiest domain that has a counted node.
  int32_t Fewest() const;
  // False if a pod's move between these nodes is sure to leave that alone.
  bool MoveMayChangeFewest(NodeId from, NodeId to) const;
  // The nodes of every domain whose count is above `limit`, which is not
  // negative.
  NodeSet NodesAbove(int64_t limit) const;
  // Those of `nodes` whose domains have the lowest count among them.
  NodeSet Emptiest(const NodeSet& nodes) const;

 private:
  void SetCount(DomainId domain, int32_t count);

  const Topology& topology_;
  NodeSet counted_;
  size_t domain_count_;
  NodeTally by_node_;
  std::vector<int32_t> by_domain_;
  std::map<int32_t, Level> levels_;
  // How many domains have a count above zero.
  size_t occupied_ = 0;
};

// The SpreadTallies that were asked for lately. Between two questions few nodes
// change, and only those are counted again.
class SpreadTallies {
 public:
  SpreadTallies(const NodeTable& nodes, PodCounts& counts)
      : nodes_(nodes), counts_(counts) {}

  // Valid until the next call, or the next change.
  const SpreadTally& Get(const PodQuery& query, const Symbol& key,
                         NodeSet counted);
  // For a change of counts that leaves the nodes untouched.
  void Clear() { entries_.clear(); }

 private:
  struct Entry {
    PodQuery query;
    Symbol key;
    SpreadTally tally;
    // Of the node table.
    uint64_t version;
  };

  const NodeTable& nodes_;
  PodCounts& counts_;
  uint64_t labels_version_ = 0;
  // Most recently used first.
  std::list<Entry> entries_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_SPREAD_TALLY_H_
