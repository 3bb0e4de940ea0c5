#ifndef LODESTONE_ENGINE_GANGS_ROOM_H_
#define LODESTONE_ENGINE_GANGS_ROOM_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "engine/decider.h"
#include "engine/gangs/gang.h"

namespace lodestone {

// Which pods could be out of a gang's way.
using Removable = std::function<bool(const Pod&)>;

// An upper bound on the members that each node could take, by their requests
// and by the rules that look at nothing but the node. It spares the planner
// most domains, and orders the rest.
class Room {
 public:
  // One node's share of the members that are hardest to place.
  struct Places {
    int now = 0;
    // With every removable pod gone.
    int cleared = 0;
    // For one more than `now`: the part of its request that is lacking, and
    // about how many pods must go.
    float lack = 0;
    float victims = 0;
  };

  // `gang` must outlive this.
  Room(const Decider& decide, const Gang& gang,
       const Removable& removable = nullptr);

  const Places& PlacesOn(NodeId node) const {
    return specs_.front().by_node[node];
  }
  // The sum of their `now`.
  int64_t FreePlacesIn(const std::vector<NodeId>& nodes) const;
  // No more members than this can be placed with these nodes as the gang's
  // domain.
  int MostIn(const std::vector<NodeId>& nodes) const;

  // A resource of the gang's minResources of which the nodes have too little
  // free, and by how much.
  std::optional<std::pair<Symbol, int64_t>> ShortOfMinimum(
      const std::vector<NodeId>& nodes) const;

 private:
  // The members that have one spec.
  struct BySpec {
    const Pod* sample;
    int count = 0;
    std::vector<Places> by_node;
  };

  const NodeTable& nodes_;
  const Gang& gang_;
  const Removable removable_;
  std::vector<BySpec> specs_;
  // The members that the bound takes to fit.
  int unbounded_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_ROOM_H_
