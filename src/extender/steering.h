// Steering: getting the scheduler to offer a node that its sample left out, by
// nominating the pod to it.

#ifndef LODESTONE_EXTENDER_STEERING_H_
#define LODESTONE_EXTENDER_STEERING_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "extender/record.h"
#include "extender/step.h"
#include "index/node_set.h"

namespace lodestone {

// Holds `node` for the pod in `phase`, and returns the error to answer with.
// The scheduler clears the nomination as it records that error, so ours waits
// until the watch shows the text. It is numbered: a repeated failure is not
// recorded.
absl::Status HoldAndAnswer(Step& step, Record& record, Phase phase, NodeId node,
                           absl::string_view why);

absl::Status Steer(Step& step, Record& record, NodeId node,
                   absl::string_view why);

// Writes the nomination of a pod that holds a node, if the time has come.
void NominateIfDue(Step& step, Record& record);

// For a steered pod that comes back with an offer other than its nomination.
void NoteIfPassedOver(Step& step, Record& record);

// False once the scheduler has passed over too many nominations.
bool MaySteer(const Record& record);

// Gives up, for a while, on `nodes` and on those passed over.
void BackOff(const Step& step, Record& record, const NodeSet& nodes);
void EndBackoffIfDue(const Step& step, Record& record);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_STEERING_H_
