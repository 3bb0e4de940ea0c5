#ifndef LODESTONE_RULES_NODE_RESOURCES_FIT_H_
#define LODESTONE_RULES_NODE_RESOURCES_FIT_H_

#include "rules/framework/rule.h"

namespace lodestone {

// The operand of a reason is the resource that is short, if one is.
extern const Rule kNodeResourcesFit;

}  // namespace lodestone

#endif  // LODESTONE_RULES_NODE_RESOURCES_FIT_H_
