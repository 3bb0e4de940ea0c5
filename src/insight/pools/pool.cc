#include "insight/pools/pool.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "insight/pools/cluster_autoscaler.h"
#include "insight/pools/karpenter.h"
#include "insight/pools/node_groups.h"
#include "model/known_taints.h"

namespace lodestone {

const Symbol& NodesName() {
  static const Symbol& name = *new Symbol("nodes");
  return name;
}

std::string FormatLimit(const Symbol& resource, int64_t amount) {
  return resource == NodesName() ? absl::StrCat(amount)
                                 : FormatAmount(resource, amount);
}

std::string Pool::Title() const {
  // In the order of Source.
  constexpr std::array kNouns = {"NodePool", "node group", "NodeGroup"};
  constexpr std::array kOwners = {"Karpenter", "Cluster Autoscaler", ""};
  const auto i = static_cast<size_t>(source);
  return name.empty() ? kOwners[i] : absl::StrCat(kNouns[i], " ", name);
}

bool MayHavePools(const View& view) {
  return MayHaveKarpenter(view) || MayHaveClusterAutoscaler(view) ||
         view.objects().Count(Kind::kNodeGroup) > 0;
}

std::vector<Pool> ReadPools(const View& view) {
  std::vector<Pool> pools;
  if (!MayHavePools(view)) return pools;
  const NodeIdentities identities(view.index());
  AddKarpentersPools(view, identities, pools);
  AddClusterAutoscalersGroups(view, identities, pools);
  AddNodeGroups(view, pools);
  return pools;
}

std::vector<NodeTemplate> SortsOf(const Index& index, const NodeSet& nodes,
                                  const NodeIdentities& identities) {
  using Meaning = KnownTaint::Meaning;
  const NodeTable& table = index.nodes();
  // An autoscaler models a new node on a healthy one, where it has one.
  const auto rank = [&](NodeId id) {
    const Node& node = *table[id].node;
    return std::pair(node.taints && (NodeIs(Meaning::kLeaving, node) ||
                                     NodeIs(Meaning::kUnwell, node) ||
                                     NodeIs(Meaning::kUninitialized, node)),
                     table[id].name.view());
  };
  absl::flat_hash_map<std::pair<DomainId, Resources>, NodeId> models;
  const Topology& zones = table.topology(ZoneKey());
  for (const NodeId id : nodes) {
    // A failed node of a simulation has lost its room for pods.
    if (table[id].max_pods == 0 || table[id].node->imagined) continue;
    // Machines of one type report slightly different amounts of memory.
    Resources size = table[id].allocatable;
    size.memory >>= 28;
    size.ephemeral_storage = 0;
    NodeId& model =
        models.try_emplace({zones.DomainOf(id), std::move(size)}, id)
            .first->second;
    if (rank(id) < rank(model)) model = id;
  }
  NodeSet chosen;
  for (const auto& [sort, id] : models) chosen.Insert(id);
  std::vector<NodeTemplate> sorts;
  for (const NodeId id : table.ByName(chosen)) {
    Node& node =
        sorts.emplace_back(NodeTemplate::Of(index, id, identities)).node;
    for (const Taint& taint :
         node.taints ? *node.taints : std::vector<Taint>()) {
      const KnownTaint* known = FindKnownTaint(taint.key.view());
      if (known &&
          (known->meaning <= Meaning::kUninitialized || !taint.KeepsPodsOff()))
        ChangeTaint({taint, /*remove=*/true}, node);
    }
  }
  return sorts;
}

bool IsZoneKey(const Symbol& key) {
  return absl::EndsWith(key.view(), "/zone") ||
         absl::EndsWith(key.view(), "/zone-id");
}

void MoveToZone(const NodeTable& nodes, const Symbol& zone, Node& node) {
  const Symbol* before = node.labels.Find(ZoneKey());
  if (before && *before == zone) return;
  std::vector<Label> labels;
  for (const Label& label : node.labels) {
    if (!IsZoneKey(label.first)) {
      labels.push_back(label);
    } else if (before && label.second == *before && label.first != ZoneKey()) {
      labels.emplace_back(label.first, zone);
    }
  }
  labels.emplace_back(ZoneKey(), zone);
  const Topology& zones = nodes.topology(ZoneKey());
  if (const DomainId domain = zones.Find(zone); domain != kNoDomain) {
    const NodeSet neighbours = NodeSet() |= zones.domains()[domain].nodes;
    for (const Label& label : nodes[*neighbours.begin()].node->labels) {
      if (IsZoneKey(label.first) &&
          std::ranges::count(labels, label.first, &Label::first) == 0)
        labels.push_back(label);
    }
  }
  node.labels = Labels(std::move(labels));
}

}  // namespace lodestone
