// What the API server's own admission plugins do to a new pod or claim, by the
// cluster's objects. An error is the refusal, and names the object behind it.

#ifndef LODESTONE_INSIGHT_WORKLOADS_ADMIT_H_
#define LODESTONE_INSIGHT_WORKLOADS_ADMIT_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/view.h"
#include "index/object_store.h"
#include "insight/remarks.h"
#include "insight/workloads/quotas.h"
#include "k8s/cluster.pb.h"
#include "k8s/pod.pb.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Applies LimitRanges, the ServiceAccount, the PriorityClass and the
// RuntimeClass. Notes each change that bears on where the pod goes.
absl::Status AdmitPod(const ObjectStore& objects, k8s::Pod& pod,
                      Remarks& remarks);

// Gives the claim the default StorageClass, checks and charges it, and stores
// it.
absl::Status CreateClaim(View& view, Quotas& quotas,
                         k8s::PersistentVolumeClaim claim, Remarks& remarks);

// Whether the view may lack the cluster's storage, so that new claims are not
// judged.
bool LacksStorage(const ObjectStore& objects);

// Applies SimulateRequest.objects, but for the claims, which it returns. A
// refusal of one of those is a verdict, and no fault of the request.
absl::StatusOr<std::vector<k8s::PersistentVolumeClaim>> ApplyObjects(
    View& view, const v1::SimulateRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_WORKLOADS_ADMIT_H_
