#ifndef LODESTONE_RULES_NODE_AFFINITY_H_
#define LODESTONE_RULES_NODE_AFFINITY_H_

#include <string>
#include <vector>

#include "rules/framework/rule.h"

namespace lodestone {

// The nodes that meet the pod's nodeSelector and required node affinity.
NodeSet AffineNodes(const Subject& subject);

// Why `node` matches none of `terms`: "needs disk=ssd, has disk=hdd".
std::string DescribeMismatch(const std::vector<NodeTerm>& terms,
                             const Node& node);

}  // namespace lodestone

#endif  // LODESTONE_RULES_NODE_AFFINITY_H_
