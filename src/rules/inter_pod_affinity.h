#ifndef LODESTONE_RULES_INTER_POD_AFFINITY_H_
#define LODESTONE_RULES_INTER_POD_AFFINITY_H_

#include "absl/functional/function_ref.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kInterPodAffinity;
// A placed pod keeps this one away by a required anti-affinity term.
extern const Cause kRepelledByExistingPod;

// Whether a placed pod for which `has_say` holds keeps the pod off `node` so.
bool IsRepelled(const CompiledPod& incoming, NodeId node,
                absl::FunctionRef<bool(const Pod&)> has_say);

}  // namespace lodestone

#endif  // LODESTONE_RULES_INTER_POD_AFFINITY_H_
