#include "index/spread_tally.h"

#include <algorithm>
#include <utility>

namespace lodestone {

SpreadTally::SpreadTally(const Topology& topology, NodeSet counted,
                         const NodeTally& tally)
    : topology_(topology),
      counted_(std::move(counted)),
      domain_count_(topology.CountDomains(counted_)),
      by_node_(tally),
      by_domain_(topology.domains().size()) {
  const DomainTally sums(topology, tally, &counted_);
  for (const DomainId domain : sums.occupied())
    SetCount(domain, sums.CountIn(domain));
}

void SpreadTally::Repair(const NodeSet& changed, const NodeTally& tally) {
  const auto count_on = [](const NodeTally& counts, NodeId node) {
    const auto found = counts.find(node);
    return found == counts.end() ? 0 : found->second;
  };
  for (const NodeId node : changed) {
    const int32_t by = count_on(tally, node) - count_on(by_node_, node);
    const DomainId domain = topology_.DomainOf(node);
    if (by == 0 || domain == kNoDomain || !counted_.Contains(node)) continue;
    Adjust(by_node_, node, by);
    SetCount(domain, by_domain_[domain] + by);
  }
}

void SpreadTally::SetCount(DomainId domain, int32_t count) {
  const SparseBitset& nodes = topology_.domains()[domain].nodes;
  if (const int32_t before = std::exchange(by_domain_[domain], count)) {
    Level& level = levels_[before];
    level.nodes -= nodes;
    if (--level.domains == 0) levels_.erase(before);
    --occupied_;
  }
  if (count == 0) return;
  Level& level = levels_[count];
  level.nodes |= nodes;
  ++level.domains;
  ++occupied_;
}

int32_t SpreadTally::Fewest() const {
  return occupied_ < domain_count_ || levels_.empty() ? 0
                                                      : levels_.begin()->first;
}

bool SpreadTally::MoveMayChangeFewest(NodeId from, NodeId to) const {
  const int32_t fewest = Fewest();
  const size_t emptiest =
      fewest == 0 ? domain_count_ - occupied_ : levels_.at(fewest).domains;
  return (counted_.Contains(from) && CountAround(from) == fewest) ||
         (CountAround(to) == fewest && emptiest == 1);
}

NodeSet SpreadTally::NodesAbove(int64_t limit) const {
  NodeSet nodes;
  for (const auto& [count, level] : levels_) {
    if (count > limit) nodes |= level.nodes;
  }
  return nodes;
}

NodeSet SpreadTally::Emptiest(const NodeSet& nodes) const {
  NodeSet emptiest = nodes - NodesAbove(0);
  for (const auto& [count, level] : levels_) {
    if (!emptiest.empty()) break;
    emptiest = nodes & level.nodes;
  }
  return emptiest;
}

const SpreadTally& SpreadTallies::Get(const PodQuery& query, const Symbol& key,
                                      NodeSet counted) {
  constexpr size_t kMaxEntries = 16;
  if (std::exchange(labels_version_, nodes_.labels_version()) !=
      nodes_.labels_version())
    Clear();
  const NodeTally& tally = counts_.Get(query);
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.query == query && entry.key == key &&
           entry.tally.counted() == counted;
  });
  if (known != entries_.end()) {
    // An empty tally may come of a count that was stopped, so none is repaired.
    if (!known->tally.levels().empty() &&
        nodes_.version() - known->version < tally.size()) {
      entries_.splice(entries_.begin(), entries_, known);
      known->tally.Repair(
          nodes_.ChangedSince(std::exchange(known->version, nodes_.version())),
          tally);
      return known->tally;
    }
    entries_.erase(known);
  }
  if (entries_.size() == kMaxEntries) entries_.pop_back();
  entries_.push_front({query,
                       key,
                       {nodes_.topology(key), std::move(counted), tally},
                       nodes_.version()});
  return entries_.front().tally;
}

}  // namespace lodestone
