#ifndef LODESTONE_RULES_TAINT_TOLERATION_H_
#define LODESTONE_RULES_TAINT_TOLERATION_H_

#include "rules/framework/rule.h"

namespace lodestone {

// The nodes with a NoSchedule or NoExecute taint that the pod does not
// tolerate.
NodeSet UntoleratedNodes(const Subject& subject);

}  // namespace lodestone

#endif  // LODESTONE_RULES_TAINT_TOLERATION_H_
