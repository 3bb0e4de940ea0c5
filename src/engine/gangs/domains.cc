#include "engine/gangs/domains.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

// Whether each domain of `narrow` lies within one of `wide`.
bool Encloses(const Topology& wide, const Topology& narrow) {
  std::vector<DomainId> parents(narrow.domains().size(), kNoDomain);
  for (const NodeId node : narrow.nodes()) {
    const DomainId own = wide.DomainOf(node);
    const DomainId known = std::exchange(parents[narrow.DomainOf(node)], own);
    if (own == kNoDomain || (known != kNoDomain && known != own)) return false;
  }
  return true;
}

// `key`, and then those above it that have more than `fewest` domains.
std::vector<Symbol> KeysFrom(const NodeTable& nodes, const Symbol& key,
                             size_t fewest) {
  const Topology& narrow = nodes.topology(key);
  std::vector<std::pair<size_t, Symbol>> wider;
  for (const auto& [other, topology] : nodes.topologies()) {
    if (topology.size() > fewest && topology.size() < narrow.size() &&
        Encloses(topology, narrow))
      wider.emplace_back(narrow.size() - topology.size(), other);
  }
  std::ranges::sort(wider, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : a.second < b.second;
  });
  std::vector<Symbol> keys = {key};
  for (const auto& [distance, other] : wider) keys.push_back(other);
  return keys;
}

std::vector<GangDomain> DomainsOf(const NodeTable& nodes, const Symbol& key,
                                  const NodeTally& members) {
  const Topology& topology = nodes.topology(key);
  const NodeSet near = topology.Around(members);
  std::vector<GangDomain> domains;
  for (const auto& [value, inside] : topology.domains()) {
    if (inside.empty() || (!near.empty() && !near.Intersects(inside))) continue;
    GangDomain& domain = domains.emplace_back(GangDomain{key, value});
    inside.ForEach([&](NodeId node) { domain.nodes.push_back(node); });
  }
  return domains;
}

}  // namespace

std::string GangDomain::Name() const {
  return key.empty() ? "the cluster"
                     : absl::StrCat(key.view(), " ", value.view());
}

NodeSet GangDomain::Set() const {
  NodeSet set;
  for (const NodeId node : nodes) set.Insert(node);
  return set;
}

std::vector<std::vector<GangDomain>> DomainsFor(const Index& index,
                                                const Gang& gang) {
  const NodeTable& nodes = index.nodes();
  const GangTable::Members& members = index.gangs().Of(gang.first());
  const bool confined = !gang.required_key().empty();
  std::vector<std::vector<GangDomain>> levels;
  if (!gang.preferred_key.empty()) {
    for (const Symbol& key :
         KeysFrom(nodes, gang.preferred_key,
                  confined ? nodes.topology(gang.required_key()).size() : 1))
      levels.push_back(DomainsOf(nodes, key, members.keyed));
  }
  // The first member's node would otherwise settle the domain for all.
  if (!gang.affinity_key.empty() && gang.affinity_key != gang.required_key() &&
      !gang.started)
    levels.push_back(DomainsOf(nodes, gang.affinity_key, {}));
  levels.push_back(
      confined
          ? DomainsOf(nodes, gang.required_key(), members.NodesOf(gang.pod_set))
          : std::vector<GangDomain>{{.nodes = nodes.all().ToVector()}});
  return levels;
}

}  // namespace lodestone
