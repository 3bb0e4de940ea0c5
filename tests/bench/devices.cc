#include "tests/bench/devices.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/support/workload/objects.h"

namespace lodestone::workload {
namespace {

constexpr char kDriver[] = "gpu.example.com";
constexpr char kRoot[] = "resource.kubernetes.io/pcieRoot";
constexpr int kDevicesPerRoot = 4;

}  // namespace

k8s::DeviceClass GpuClass() {
  k8s::DeviceClass all;
  all.mutable_metadata()->set_name(kDriver);
  all.mutable_metadata()->set_uid(MakeUid(0xe, 0));
  all.mutable_spec()->add_selectors()->mutable_cel()->set_expression(
      absl::StrCat("device.driver == '", kDriver, "'"));
  return all;
}

k8s::ResourceSlice SliceOfNode(int index) {
  k8s::ResourceSlice slice;
  slice.mutable_metadata()->set_name(NodeName(index));
  slice.mutable_metadata()->set_uid(MakeUid(0xf, index));
  k8s::ResourceSliceSpec& spec = *slice.mutable_spec();
  spec.set_driver(kDriver);
  spec.set_nodename(NodeName(index));
  spec.mutable_pool()->set_name(NodeName(index));
  spec.mutable_pool()->set_generation(1);
  spec.mutable_pool()->set_resourceslicecount(1);
  for (int i = 0; i < 2 * kDevicesPerRoot; ++i) {
    k8s::Device& device = *spec.add_devices();
    device.set_name(absl::StrCat("gpu-", i));
    auto& attributes = *device.mutable_attributes();
    attributes["uuid"].set_string(MakeUid(0x10 + i, index));
    attributes["driverVersion"].set_version("580.65.6");
    attributes[kRoot].set_string(
        absl::StrCat("pci0000:0", i / kDevicesPerRoot));
    (*device.mutable_capacity())["memory"].mutable_value()->set_string(
        i % kDevicesPerRoot < 2 ? "80Gi" : "40Gi");
  }
  return slice;
}

k8s::ResourceClaim ClaimOfPod(const k8s::ObjectMeta& pod) {
  k8s::ResourceClaim claim;
  claim.mutable_metadata()->set_name(pod.name());
  claim.mutable_metadata()->set_namespace_(pod.namespace_());
  claim.mutable_metadata()->set_uid("c" + pod.uid().substr(1));
  k8s::DeviceClaim& wish = *claim.mutable_spec()->mutable_devices();
  wish.add_constraints()->set_matchattribute(kRoot);
  k8s::DeviceRequest& request = *wish.add_requests();
  request.set_name("gpus");
  k8s::ExactDeviceRequest& exactly = *request.mutable_exactly();
  exactly.set_deviceclassname(kDriver);
  exactly.set_allocationmode("ExactCount");
  exactly.set_count(2);
  exactly.add_selectors()->mutable_cel()->set_expression(
      absl::StrCat("device.capacity['", kDriver,
                   "'].memory.compareTo(quantity('80Gi')) >= 0"));
  return claim;
}

std::string AllocationPatch(const k8s::ObjectMeta& pod, const std::string& node,
                            int root) {
  const auto result = [&](int place) {
    return absl::Substitute(
        R"({"request":"gpus","driver":"$0","pool":"$1","device":"gpu-$2"})",
        kDriver, node, root * kDevicesPerRoot + place);
  };
  return absl::Substitute(
      R"({"status":{"reservedFor":[{"resource":"pods","name":"$0","uid":"$1"}],)"
      R"("allocation":{"devices":{"results":[$2,$3]},"nodeSelector":{)"
      R"("nodeSelectorTerms":[{"matchFields":[{"key":"metadata.name",)"
      R"("operator":"In","values":["$4"]}]}]}}}})",
      pod.name(), pod.uid(), result(0), result(1), node);
}

}  // namespace lodestone::workload
