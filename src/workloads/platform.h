// The admission plugins that depend on who runs the cluster.

#ifndef LODESTONE_WORKLOADS_PLATFORM_H_
#define LODESTONE_WORKLOADS_PLATFORM_H_

#include "absl/status/status.h"
#include "index/object_store.h"
#include "k8s/pod.pb.h"
#include "lodestone/v1/insight.pb.h"
#include "workloads/caveats.h"

namespace lodestone {

// An error is the refusal, if the namespace enforces a level that `workload` is
// against.
absl::Status EnforcePodSecurity(const ObjectStore& objects, const Symbol& ns,
                                const v1::Workload& workload, Caveats& caveats);

// GKE, EKS and AKS let a pod tolerate the taint of each extended resource that
// it requests. This does so where the cluster's pods show that, and otherwise
// leaves it not judged on those platforms.
void TolerateExtendedResources(const ObjectStore& objects, k8s::Pod& pod,
                               Caveats& caveats);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_PLATFORM_H_
