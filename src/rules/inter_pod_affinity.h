#ifndef LODESTONE_RULES_INTER_POD_AFFINITY_H_
#define LODESTONE_RULES_INTER_POD_AFFINITY_H_

#include "absl/functional/function_ref.h"
#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kInterPodAffinity;

// Whether a placed pod for which `has_say` holds keeps the subject off `node`
// by a required anti-affinity term.
bool IsRepelled(const Subject& subject, NodeId node,
                absl::FunctionRef<bool(const Pod&)> has_say);

}  // namespace lodestone

#endif  // LODESTONE_RULES_INTER_POD_AFFINITY_H_
