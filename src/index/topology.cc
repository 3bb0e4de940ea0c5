#include "index/topology.h"

#include <algorithm>
#include <utility>

namespace lodestone {

void Topology::Add(NodeId node, const Symbol& value) {
  const auto [entry, is_new] = ids_.try_emplace(value, domains_.size());
  if (is_new) {
    if (unused_.empty()) {
      domains_.emplace_back();
    } else {
      entry->second = unused_.back();
      unused_.pop_back();
    }
    domains_[entry->second].value = value;
  }
  domains_[entry->second].nodes.Insert(node);
  if (node >= domain_of_.size()) domain_of_.resize(node + 1, kNoDomain);
  domain_of_[node] = entry->second;
  nodes_.Insert(node);
}

void Topology::Remove(NodeId node) {
  const DomainId id = std::exchange(domain_of_[node], kNoDomain);
  nodes_.Erase(node);
  Domain& domain = domains_[id];
  domain.nodes.Erase(node);
  if (!domain.nodes.empty()) return;
  ids_.erase(domain.value);
  domain = {};
  unused_.push_back(id);
}

NodeSet Topology::Around(NodeId node) const {
  NodeSet nodes;
  if (nodes_.Contains(node)) nodes |= domains_[domain_of_[node]].nodes;
  return nodes;
}

NodeSet Topology::Around(const NodeTally& tally) const {
  NodeSet nodes;
  for (const auto& [node, count] : tally) {
    if (nodes_.Contains(node) && !nodes.Contains(node))
      nodes |= domains_[domain_of_[node]].nodes;
  }
  return nodes;
}

size_t Topology::CountDomains(const NodeSet& nodes) const {
  if ((nodes_ - nodes).empty()) return ids_.size();
  // With few domains, each is soon found to hold one of the nodes.
  if (domains_.size() * 8 < nodes.limit())
    return std::ranges::count_if(domains_, [&](const Domain& domain) {
      return nodes.Intersects(domain.nodes);
    });
  Bitset seen;
  for (const NodeId node : nodes& nodes_) seen.Insert(domain_of_[node]);
  return seen.size();
}

DomainTally::DomainTally(const Topology& topology, const NodeTally& tally,
                         const NodeSet* within)
    : topology_(topology), counts_(topology.domains().size()) {
  for (const auto& [node, count] : tally) {
    const DomainId domain = topology.DomainOf(node);
    if (domain == kNoDomain || (within && !within->Contains(node))) continue;
    if (counts_[domain] == 0) occupied_.push_back(domain);
    counts_[domain] += count;
  }
}

NodeSet DomainTally::NodesAbove(int64_t limit) const {
  NodeSet nodes;
  for (const DomainId domain : occupied_) {
    if (counts_[domain] > limit) nodes |= topology_.domains()[domain].nodes;
  }
  return nodes;
}

}  // namespace lodestone
