#ifndef LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_
#define LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/pod_counts.h"
#include "index/term_index.h"
#include "index/topology.h"
#include "model/pod.h"

namespace lodestone {

// Where pods of some sort run, by the domains of one topology key. It reads a
// tally of the index, and is valid for as long as that is.
class Neighbours {
 public:
  // The pods that match `query`. The empty key makes each node a domain. With
  // `near`, pods outside the domains of those nodes may be left out.
  Neighbours(const Index& index, const PodQuery& query, const Symbol& key,
             const NodeSet* near = nullptr);
  // The pods that carry a term.
  Neighbours(const Index& index, const TermIndex::Entry& term);

  const NodeSet& labelled() const { return topology_.nodes(); }
  // The nodes that share a domain with one of the pods.
  NodeSet Near() const { return topology_.Around(tally_); }
  // The same, but it may leave out nodes that are not among `wanted`.
  NodeSet Near(const NodeSet& wanted) const;
  DomainTally ByDomain() const { return {topology_, tally_}; }

  // What follows costs more.

  // The pods in the domain of `node`, by their nodes' names and then their own.
  // It stops after the node that brings their number to `enough`.
  std::vector<const Pod*> Around(NodeId node, size_t enough = SIZE_MAX) const;
  // The first of those. `node` must be Near().
  const Pod& Witness(NodeId node) const;
  // "rack=r2", or the node's name for the empty key. `node` must be labelled.
  std::string DomainOf(NodeId node) const;
  // "shop/redis-0 matches app=redis and runs in rack=r2".
  std::string DescribePresence(NodeId node, absl::string_view wanted) const;
  // Why a node that is not Near() has no such neighbour.
  std::string DescribeAbsence(NodeId node, absl::string_view wanted) const;

 private:
  Neighbours(const Index& index, const NodeTally& tally, const Symbol& key,
             std::function<bool(const Pod&)> is_one);

  const NodeTable& nodes_;
  const Symbol key_;
  const Topology& topology_;
  const NodeTally& tally_;
  const std::function<bool(const Pod&)> is_one_;
  mutable absl::flat_hash_map<DomainId, const Pod*> witnesses_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_
