// Preemption: correcting the scheduler's, whose dry run cannot see Lodestone's
// rules, and running one where the scheduler sees nothing to gain. Either way a
// pod has one round of victims at a time.

#ifndef LODESTONE_EXTENDER_PREEMPTING_H_
#define LODESTONE_EXTENDER_PREEMPTING_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "extender/context.h"
#include "extender/verbs.h"

namespace lodestone {

// The preempt verb. Returns at most one node for a served pod.
std::vector<Victims> ReviewCandidates(Context& context, const PodPtr& pod,
                                      std::vector<Victims> candidates);

// For a pod that fits nowhere. If it evicts, returns the error to answer with,
// which also keeps the scheduler from preempting.
std::optional<absl::Status> PreemptAtFilter(Context& context, Record& record,
                                            const NodeSet& offered);

// Ends kPreempting if the victims are gone, or show no sign of going.
void ReviewPreemption(Context& context, Record& record);

// The node whose victims the pod is waiting for, while it can still run there.
std::optional<NodeId> AwaitedNode(Context& context, const Record& record);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_PREEMPTING_H_
