#ifndef LODESTONE_RULES_DYNAMIC_RESOURCES_H_
#define LODESTONE_RULES_DYNAMIC_RESOURCES_H_

#include "rules/framework/rule.h"

namespace lodestone {

// Whether a ResourceClaim of the pod has yet to be made. A scheduler then
// leaves the pod alone.
bool WaitsForDeviceClaim(const ObjectStore& objects, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_RULES_DYNAMIC_RESOURCES_H_
