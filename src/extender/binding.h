// The bind verb: check and record in one turn, then write the Binding.

#ifndef LODESTONE_EXTENDER_BINDING_H_
#define LODESTONE_EXTENDER_BINDING_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "extender/context.h"

namespace lodestone {

// Returns the outcome if it is known at once. Otherwise `done` gets it later,
// outside any turn.
std::optional<absl::Status> StartBind(Context& context, const PodRef& pod,
                                      const std::string& node,
                                      const Cluster::Done& done);

// Reads a pod whose Binding is in doubt, and moves its record by the answer.
// `done`, if set, gets OK if the pod is on its node and `failure` if not.
void Settle(Context& context, Record& record,
            absl::Status failure = absl::OkStatus(),
            Cluster::Done done = nullptr);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_BINDING_H_
