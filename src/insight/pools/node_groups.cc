#include "insight/pools/node_groups.h"

#include <algorithm>
#include <string>
#include <utility>

#include "insight/pools/cluster_autoscaler.h"
#include "kube/convert.h"
#include "kube/stored.h"
#include "lodestone/v1/node_group.pb.h"

namespace lodestone {
namespace {

// The kubelet's default.
constexpr int64_t kDefaultMaxPods = 110;

// A kubelet sets these. Unless the template says otherwise, the new nodes are
// taken to be like most of the others.
void AddPlatform(const NodeTable& nodes, Node& node) {
  for (const char* name : {"kubernetes.io/os", "kubernetes.io/arch"}) {
    const Symbol key(name);
    const auto& domains = nodes.topology(key).domains();
    const auto commonest = std::ranges::max_element(
        domains, {}, [](const Topology::Domain& domain) {
          return (NodeSet() |= domain.nodes).size();
        });
    if (!node.labels.Find(key) && !nodes.topology(key).nodes().empty())
      SetLabel(key, &commonest->value, node);
  }
}

Pool PoolOf(const NodeTable& nodes, const v1::NodeGroup& group) {
  Pool pool{.name = group.metadata().name(),
            .min_nodes = group.spec().minsize()};
  Node node = *ToNode(group.spec().template_());
  if (node.labels.begin() != node.labels.end()) {
    for (const NodeId member : nodes.Matching(LabelSelector::Of(node.labels))) {
      if (!nodes[member].node->imagined)
        pool.members.push_back(nodes[member].name);
    }
  }
  pool.limits = {
      {NodesName(), group.spec().maxsize(), std::ssize(pool.members)}};
  node.name = pool.name;
  if (node.max_pods == 0) node.max_pods = kDefaultMaxPods;
  AddPlatform(nodes, node);
  if (group.spec().zones().empty())
    pool.sizes.push_back({.node = node, .own_keys = {HostnameKey()}});
  for (const std::string& zone : group.spec().zones()) {
    MoveToZone(nodes, Symbol(zone), node);
    pool.sizes.push_back({.node = node, .own_keys = {HostnameKey()}});
  }
  return pool;
}

}  // namespace

void AddNodeGroups(const View& view, std::vector<Pool>& pools) {
  std::vector<Pool> groups;
  view.objects().ForEach(Kind::kNodeGroup, [&](const ObjectPtr& object) {
    groups.push_back(
        PoolOf(view.nodes(),
               static_cast<const Stored<v1::NodeGroup>&>(*object).message));
  });
  std::ranges::sort(groups, {}, &Pool::name);
  for (Pool& group : groups) {
    std::erase_if(pools, [&](const Pool& other) {
      if (other.source != Pool::Source::kClusterAutoscaler ||
          other.name.empty() || !IsGroupNamed(other.name, group.name))
        return false;
      if (!other.trouble.empty()) group.trouble = other.trouble;
      if (!other.doubt.empty()) group.doubt = other.doubt;
      if (!other.arrival.empty()) group.arrival = other.arrival;
      return true;
    });
    pools.push_back(std::move(group));
  }
}

}  // namespace lodestone
