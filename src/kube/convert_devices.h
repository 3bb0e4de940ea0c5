// Converts the objects of Dynamic Resource Allocation. The identity of each is
// set beforehand.

#ifndef LODESTONE_KUBE_CONVERT_DEVICES_H_
#define LODESTONE_KUBE_CONVERT_DEVICES_H_

#include "k8s/devices.pb.h"
#include "k8s/pod.pb.h"
#include "model/devices.h"
#include "model/pod_claims.h"

namespace lodestone {

void Read(const k8s::DeviceClass& from, DeviceClass& to);
void Read(const k8s::ResourceClaim& from, ResourceClaim& to);
void Read(const k8s::ResourceSlice& from, ResourceSlice& to);
void Read(const k8s::DeviceTaintRule& from, DeviceTaintRule& to);

// Adds the pod's resource claims.
void ReadDeviceClaims(const k8s::Pod& from, PodClaims& to);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_DEVICES_H_
