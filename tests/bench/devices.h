// The objects of the workload "devices". Each node has eight devices on two
// roots, and the first two of each root are large.

#ifndef LODESTONE_TESTS_BENCH_DEVICES_H_
#define LODESTONE_TESTS_BENCH_DEVICES_H_

#include <string>

#include "k8s/devices.pb.h"

namespace lodestone::workload {

k8s::DeviceClass GpuClass();
k8s::ResourceSlice SliceOfNode(int index);
// For two large devices on one root.
k8s::ResourceClaim ClaimOfPod(const k8s::ObjectMeta& pod);
// The status patch that gives the pod's claim the devices of that root.
std::string AllocationPatch(const k8s::ObjectMeta& pod, const std::string& node,
                            int root);

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_BENCH_DEVICES_H_
