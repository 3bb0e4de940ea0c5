#ifndef LODESTONE_RULES_NODE_UNSCHEDULABLE_H_
#define LODESTONE_RULES_NODE_UNSCHEDULABLE_H_

#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kNodeUnschedulable;

}  // namespace lodestone

#endif  // LODESTONE_RULES_NODE_UNSCHEDULABLE_H_
