// What the cluster already has of a workload.

#ifndef LODESTONE_INSIGHT_SIMULATE_EXISTING_H_
#define LODESTONE_INSIGHT_SIMULATE_EXISTING_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "index/object_store.h"
#include "model/object.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {

// Fills in the kind that a reference names. Any other workload is returned as
// it is. If the kind is unlisted, the result has no template.
absl::StatusOr<v1::Workload> Resolve(const ObjectStore& objects,
                                     v1::Workload workload,
                                     absl::string_view default_namespace);

// The pods of each workload by name, from one pass over the cluster.
std::vector<std::vector<PodPtr>> PodsOf(
    const View& view, const std::vector<Blueprint>& blueprints);

struct Existing {
  // Whether the workload's own object is in the cluster.
  bool stored = false;
  // How many pods the controller will want. Meaningless for a DaemonSet.
  int replicas = 0;
  // The revision of the pods that have the blueprint's template already. Empty
  // if the template is new.
  std::string revision;
  // Every pod has it, whatever its labels say.
  bool all_current = false;
  // A Deployment that gets both more replicas and a new template is first
  // scaled up as it was. These are its old form, that
  // form's revision, and how many pods it gains.
  std::optional<Blueprint> scaled;
  std::string scaled_revision;
  int gained = 0;
  // Why the controller says that it cannot create pods, or empty.
  std::string failure;
};

// `pods` are the workload's, without those that are terminating.
// `is_edited` says that the template changes, whatever the blueprint shows.
Existing FindExisting(const View& view, const Blueprint& blueprint,
                      const std::vector<PodPtr>& pods, bool is_edited,
                      Caveats& caveats);

// The ReplicaSet of a Deployment's latest template. Null if there is none.
const Controller* NewestReplicaSet(const ObjectStore& objects,
                                   const Blueprint& deployment);

// How many pods the controller of a workload of the cluster wants now.
int WantedBy(const Blueprint& stored);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_EXISTING_H_
