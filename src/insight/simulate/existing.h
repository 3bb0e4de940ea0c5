// What the cluster already has of a workload.

#ifndef LODESTONE_INSIGHT_SIMULATE_EXISTING_H_
#define LODESTONE_INSIGHT_SIMULATE_EXISTING_H_

#include <optional>
#include <span>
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
std::vector<std::vector<PodPtr>> PodsOf(const View& view,
                                        std::span<const Blueprint> blueprints);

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
  // The template is taken to change, but that is not known.
  bool may_be_unchanged = false;
  // If the template changes: the workload as it was, and its revision.
  std::optional<Blueprint> earlier;
  std::string earlier_revision;
  // A Deployment that gets both more replicas and a new template first gains so
  // many pods as it was.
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

// Whether whoever applies the manifest may delete the old workload first.
bool IsMadeAnew(const k8s::ObjectMeta& metadata);

// How many pods the controller of a workload of the cluster wants now.
int WantedBy(const Blueprint& stored);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_EXISTING_H_
