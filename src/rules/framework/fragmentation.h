#ifndef LODESTONE_RULES_FRAMEWORK_FRAGMENTATION_H_
#define LODESTONE_RULES_FRAMEWORK_FRAGMENTATION_H_

#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// For the strategy LeastFragmented: how many more free devices a pod would
// leave unusable on a node.
class Fragmentation {
 public:
  // No pod may enter or leave the snapshot while this lives.
  explicit Fragmentation(const CompiledPod& incoming);

  // Negative where the pod takes devices that few others could use.
  double AddedOn(NodeId node) const;
  // What the node has free, weighed as devices.
  double LeftOn(NodeId node) const;

  // Whether the pod asks for one of the devices.
  bool takes_devices() const {
    return std::ranges::any_of(devices_, &Device::request);
  }

 private:
  struct Device {
    const Symbol* name;
    int64_t request;
    double weight;
    const RequestMix::Shares* shares;
  };

  const Index& index_;
  const Resources requests_;
  absl::InlinedVector<Device, 2> devices_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_FRAGMENTATION_H_
