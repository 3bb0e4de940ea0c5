// What the API server's own admission plugins do to a new pod or claim, by the
// cluster's objects. An error is the refusal, and names the object behind it.

#ifndef LODESTONE_WORKLOADS_ADMIT_H_
#define LODESTONE_WORKLOADS_ADMIT_H_

#include "absl/status/status.h"
#include "index/index.h"
#include "index/object_store.h"
#include "k8s/cluster.pb.h"
#include "k8s/pod.pb.h"
#include "model/storage.h"
#include "workloads/caveats.h"

namespace lodestone {

// Applies LimitRanges, the ServiceAccount, the PriorityClass and the
// RuntimeClass. Notes each change that bears on where the pod goes.
absl::Status AdmitPod(const ObjectStore& objects, k8s::Pod& pod,
                      Caveats& caveats);

// Gives the claim the default StorageClass, checks and charges it, and stores
// it.
absl::Status CreateClaim(Index& index, k8s::PersistentVolumeClaim claim,
                         Caveats& caveats);

// Whether the view may lack the cluster's storage, so that new claims are not
// judged.
bool LacksStorage(const ObjectStore& objects);

// Stores `claim`. Unless its class waits for a pod, it is bound as the volume
// controller and a provisioner would bind it, if they can.
void PutClaim(Index& index, const Claim& claim);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_ADMIT_H_
