// Lodestone's own limits are not symmetric: they do not repel the pods that
// they count. While a node is held for a pod with such a limit, a less
// important one could so take the room, and be evicted for it. A victim's
// replacement would do that over and over.

#ifndef LODESTONE_RULES_KEEP_CLEAR_H_
#define LODESTONE_RULES_KEEP_CLEAR_H_

#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"

namespace lodestone {

// Rejects the nodes where the pod would count against a required limit of
// `held`, a pod on the node that is held for it.
void KeepClear(const CompiledPod& incoming, const Pod& held,
               Findings& findings);

}  // namespace lodestone

#endif  // LODESTONE_RULES_KEEP_CLEAR_H_
