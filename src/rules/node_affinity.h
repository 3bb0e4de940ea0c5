#ifndef LODESTONE_RULES_NODE_AFFINITY_H_
#define LODESTONE_RULES_NODE_AFFINITY_H_

#include <string>
#include <vector>

#include "model/node.h"
#include "model/selector.h"
#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kNodeAffinity;

// Why `node` matches none of `terms`: "needs disk=ssd, has disk=hdd".
std::string DescribeMismatch(const std::vector<NodeTerm>& terms,
                             const Node& node);

}  // namespace lodestone

#endif  // LODESTONE_RULES_NODE_AFFINITY_H_
