// What the API server, Helm and the controllers make of manifests that are
// applied together.

#ifndef LODESTONE_INSIGHT_SIMULATE_RELEASE_H_
#define LODESTONE_INSIGHT_SIMULATE_RELEASE_H_

#include <vector>

#include "absl/status/status.h"
#include "engine/view.h"
#include "workloads/blueprint.h"

namespace lodestone {

// Whether the cluster has any of the workloads that are no hooks.
bool IsUpgrade(const ObjectStore& objects,
               const std::vector<Blueprint>& blueprints);
// Puts Helm's hooks where they run, and drops those that do not run this time.
void OrderHooks(bool is_upgrade, std::vector<Blueprint>& blueprints);

// Whether it is a hook that Helm waits for, and that then gives its room back.
bool RunsAlone(const Blueprint& blueprint);

// Brings into the view what the cluster has under the manifest's name, so that
// their templates can be compared. It is an error if the API server would
// refuse the change. A paused Deployment is given the template that its pods
// will have.
absl::Status MeetStoredWorkload(View& view, Blueprint& blueprint);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_RELEASE_H_
