#include "insight/simulate/node_swaps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "insight/pools/daemons.h"
#include "insight/pools/pool.h"
#include "insight/simulate/node_identities.h"

namespace lodestone {
namespace {

absl::StatusOr<NodeSet> NodesOrPool(const NodeTable& nodes,
                                    const std::vector<Pool>& pools,
                                    const std::string& which) {
  const auto named = std::ranges::find(pools, which, &Pool::name);
  if (named == pools.end() || named->members.empty() || nodes.Find(which))
    return SelectNodes(nodes, which);
  NodeSet members;
  for (const Symbol& name : named->members)
    members.Insert(nodes.Find(name.view()).value());
  return members;
}

// A group that has other zones spreads its nodes over them, by `serial`.
NodeTemplate OfGroup(const NodeTable& nodes, const Pool& group, const Node& old,
                     size_t serial) {
  const Symbol* zone = old.labels.Find(ZoneKey());
  for (NodeTemplate size : group.sizes) {
    const Symbol* own = size.node.labels.Find(ZoneKey());
    if (zone && !own) MoveToZone(nodes, *zone, size.node);
    if (!own || (zone && *own == *zone)) return size;
  }
  return group.sizes[serial % group.sizes.size()];
}

}  // namespace

absl::StatusOr<std::vector<NodeSwap>> PlanSwaps(
    View& view, const std::string& which, const std::set<std::string>& groups,
    const std::vector<Blueprint>& workloads) {
  const NodeTable& nodes = view.nodes();
  const std::vector<Pool> pools = ReadPools(view);
  ASSIGN_OR_RETURN(const NodeSet selected, NodesOrPool(nodes, pools, which));
  absl::flat_hash_map<Symbol, const Pool*> group_of;
  const Pool* only = nullptr;
  for (const Pool& pool : pools) {
    if (pool.source != Pool::Source::kUser) continue;
    const bool is_applied = groups.contains(pool.name);
    if (is_applied && groups.size() == 1) only = &pool;
    for (const Symbol& member : pool.members) {
      if (is_applied || !group_of.contains(member)) group_of[member] = &pool;
    }
  }

  std::vector<NodeSwap> swaps;
  const NodeIdentities identities(view.index());
  for (const NodeId id : nodes.ByName(selected)) {
    std::vector<NodeTemplate> as_new =
        SortsOf(view.index(), NodeSet::Of(id), identities);
    swaps.push_back({id, as_new.empty()
                             ? NodeTemplate::Of(view.index(), id, identities)
                             : std::move(as_new.front())});
  }
  std::optional<Daemons> daemons;
  for (size_t i = 0; i < swaps.size(); ++i) {
    const NodePtr old = nodes[swaps[i].old].node;
    NodeTemplate& successor = swaps[i].successor;
    if (const Pool* group = only ? only : group_of[Symbol(old->name)]) {
      NodeTemplate like = OfGroup(nodes, *group, *old, i);
      like.daemons = std::move(successor.daemons);
      like.drivers = std::move(successor.drivers);
      if (!daemons) daemons.emplace(view, workloads);
      daemons->PutOn(successor = std::move(like));
    }
    successor.stem = absl::StrCat(old->name, "-new");
  }
  return swaps;
}

}  // namespace lodestone
