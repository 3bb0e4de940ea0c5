// Preemption: correcting the scheduler's, whose dry run cannot see Lodestone's
// rules, and running one where the scheduler sees nothing to gain. Either way a
// pod has one round of victims at a time.

#ifndef LODESTONE_EXTENDER_PREEMPTING_H_
#define LODESTONE_EXTENDER_PREEMPTING_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "engine/decision.h"
#include "extender/record.h"
#include "extender/step.h"
#include "extender/verbs.h"
#include "index/node_set.h"
#include "model/object.h"

namespace lodestone {

// The preempt verb, for a served pod. Returns at most one node.
std::vector<Victims> ReviewCandidates(Step& step, const PodPtr& pod,
                                      const std::vector<Victims>& candidates);

// For a pod that fits nowhere. If it evicts, returns the error to answer with,
// which also keeps the scheduler from preempting.
std::optional<absl::Status> PreemptAtFilter(Step& step, Record& record,
                                            Decision& decision,
                                            const NodeSet& offered);

// Ends kPreempting if the victims are gone, or show no sign of going.
void ReviewPreemption(Step& step, Record& record);

// The node whose victims the pod is waiting for, while it can still run there.
std::optional<NodeId> AwaitedNode(const Record& record, Decision& decision);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_PREEMPTING_H_
