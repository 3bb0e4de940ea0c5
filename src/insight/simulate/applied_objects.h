// The objects that are applied along with a request's workloads.

#ifndef LODESTONE_INSIGHT_SIMULATE_APPLIED_OBJECTS_H_
#define LODESTONE_INSIGHT_SIMULATE_APPLIED_OBJECTS_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

struct AppliedObjects {
  // They are yet to be created. A refusal of one is a verdict, and no fault of
  // the request.
  std::vector<k8s::PersistentVolumeClaim> claims;
  // What is new to the cluster, and must exist before a pod that names it.
  std::vector<std::pair<k8s::ObjectMeta, ObjectPtr>> prerequisites;
  std::set<std::string> node_groups;
};

// Applies SimulateRequest.objects, and `create_namespace`.
absl::StatusOr<AppliedObjects> ApplyObjects(View& view,
                                            const v1::SimulateRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_APPLIED_OBJECTS_H_
