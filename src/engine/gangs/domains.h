#ifndef LODESTONE_ENGINE_GANGS_DOMAINS_H_
#define LODESTONE_ENGINE_GANGS_DOMAINS_H_

#include <string>
#include <vector>

#include "engine/gangs/gang.h"

namespace lodestone {

// Nodes to which a gang could keep.
struct GangDomain {
  // "rack r2", or "the cluster".
  std::string Name() const;
  NodeSet Set() const;

  // Both are empty for the whole cluster.
  Symbol key;
  Symbol value;
  std::vector<NodeId> nodes;
};

// The domains of each level, from the narrowest that the gang would like to the
// widest that it allows. The levels above a preferred key are the labels whose
// domains hold that key's whole. A gang that has started has only its own
// domains.
std::vector<std::vector<GangDomain>> DomainsFor(const Index& index,
                                                const Gang& gang);

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_DOMAINS_H_
