// What is written to give a pod its devices, as kube-scheduler writes it.

#ifndef LODESTONE_SCHEDULER_DEVICE_WRITES_H_
#define LODESTONE_SCHEDULER_DEVICE_WRITES_H_

#include <memory>

#include "absl/time/time.h"
#include "client/cluster.h"
#include "index/index.h"
#include "model/devices.h"
#include "model/pod.h"

namespace lodestone {

// `taken` is a claim of the pod with the allocation that it is to get on
// `node`.
DeviceClaimWrite Allocating(const Index& index, const ResourceClaim& taken,
                            const Pod& pod, NodeId node, absl::Time now);
// For a claim that has its allocation.
DeviceClaimWrite Reserving(const ResourceClaim& claim, const Pod& pod);
// It fails if the claim has changed, as by gaining a consumer.
DeviceClaimWrite Deallocating(const ResourceClaim& claim);

// For a new claim that has its allocation, of one device, and no consumer.
DeviceClaimWrite CreatingWithoutPod(std::shared_ptr<const ResourceClaim> claim);

// Tells the kubelet of the claim for the pod's extended resources on `node`, or
// with a null claim that there is none.
StatusPatch NamingResourcesClaim(const Index& index, const ResourceClaim* claim,
                                 const Pod& pod, NodeId node);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_DEVICE_WRITES_H_
