#ifndef LODESTONE_INSIGHT_POOLS_POOL_H_
#define LODESTONE_INSIGHT_POOLS_POOL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/simulate/node_edits.h"
#include "model/node.h"
#include "model/selector.h"

namespace lodestone {

// Both autoscalers give up on a node that has not come up by then.
inline constexpr absl::Duration kProvisionTime = absl::Minutes(15);

// The name of a limit on the number of nodes.
const Symbol& NodesName();

std::string FormatLimit(const Symbol& resource, int64_t amount);

// The nodes that an autoscaler may add, whoever describes them.
struct Pool {
  enum class Source : uint8_t { kKarpenter, kClusterAutoscaler, kUser };

  struct Limit {
    // What one node of that capacity takes.
    int64_t ShareOf(const Resources& capacity) const {
      return resource == NodesName() ? 1 : capacity.Get(resource);
    }

    Symbol resource;
    int64_t most = 0;
    // Without the nodes that are on their way, which have yet to be filled.
    int64_t used = 0;
  };

  // "NodePool batch".
  std::string Title() const;

  Source source = Source::kUser;
  // Empty for one that stands for all the pools that could not be read.
  std::string name;
  int32_t weight = 0;
  // The names of its nodes.
  std::vector<Symbol> members;

  // A new node of each size and zone that is known. Their daemons are those of
  // the node that they are modelled on.
  std::vector<NodeTemplate> sizes;
  // Karpenter also launches sizes that have not been seen, and picks among the
  // labels that `requirements` allow. This has what all its nodes have.
  std::optional<Node> any_size;
  LabelSelector requirements;
  // The extended resources that Karpenter expects of its nodes.
  std::vector<Symbol> expected;

  std::vector<Limit> limits;
  int64_t min_nodes = 0;

  // These three are clauses, or empty: why it adds no node whatever the pod;
  // why nothing can be said of it for sure; and which node is on its way.
  std::string trouble;
  std::string doubt;
  std::string arrival;
};

// Whether ReadPools() may find any. It takes constant time.
bool MayHavePools(const View& view);
// In the order in which they are tried.
std::vector<Pool> ReadPools(const View& view);

// One template for each sort of node among `nodes`, by name. They are as new:
// healthy, and not on their way out.
std::vector<NodeTemplate> SortsOf(const Index& index, const NodeSet& nodes,
                                  const NodeIdentities& identities);

// Gives the node the zone, under every key that the cluster has for zones.
void MoveToZone(const NodeTable& nodes, const Symbol& zone, Node& node);
bool IsZoneKey(const Symbol& key);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_POOL_H_
