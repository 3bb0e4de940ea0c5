#ifndef LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_
#define LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "index/topology.h"
#include "rules/framework/rule.h"

namespace lodestone {

// Where pods of some sort run, by the domains of one topology key.
class Neighbours {
 public:
  using Predicate = std::function<bool(const Pod&)>;

  // The pods that match `query`. The empty key makes each node a domain.
  Neighbours(const Subject& subject, const PodQuery& query, const Symbol& key);
  // The pods that carry a term, which must outlive this.
  Neighbours(const Subject& subject, const TermIndex::Entry& term);

  const NodeSet& labelled() const { return topology_.nodes(); }
  const DomainTally& tally() const { return tally_; }
  // The nodes that share a domain with one of the pods.
  NodeSet Near() const { return tally_.NodesAbove(0); }

  // What follows is for explanations, and costs more.

  // One of the pods in the domain of `node`, which must be Near(): the first by
  // name on the first node that has any.
  const Pod& Witness(NodeId node) const;
  // "rack=r2", or the node's name for the empty key. `node` must be labelled.
  std::string DomainOf(NodeId node) const;
  // "shop/redis-0 matches app=redis and runs in rack=r2".
  std::string DescribePresence(NodeId node, absl::string_view wanted) const;
  // Why a node that is not Near() has no such neighbour.
  std::string DescribeAbsence(NodeId node, absl::string_view wanted) const;

 private:
  Neighbours(const Subject& subject, const NodeTally& tally, const Symbol& key,
             Predicate is_one);

  const NodeTable& nodes_;
  const Symbol key_;
  const Topology& topology_;
  const DomainTally tally_;
  const Predicate is_one_;
  mutable absl::flat_hash_map<DomainId, const Pod*> witnesses_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_NEIGHBOURS_H_
