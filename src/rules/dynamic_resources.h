#ifndef LODESTONE_RULES_DYNAMIC_RESOURCES_H_
#define LODESTONE_RULES_DYNAMIC_RESOURCES_H_

#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kDynamicResources;

}  // namespace lodestone

#endif  // LODESTONE_RULES_DYNAMIC_RESOURCES_H_
