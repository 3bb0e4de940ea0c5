#include "rules/framework/fragmentation.h"

namespace lodestone {

Fragmentation::Fragmentation(const CompiledPod& incoming)
    : requests_(incoming.spec().demand.requests) {
  RequestMix& mix = incoming.index().mix();
  mix.Learn();
  for (const auto& [name, weight] : incoming.profile().fit_resources)
    devices_.push_back({&name, requests_.Get(name), static_cast<double>(weight),
                        &mix.Of(name)});
}

double Fragmentation::AddedOn(const NodeState& node) const {
  const Resources& used = node.used.requests;
  double added = 0;
  for (const auto& [name, request, weight, shares] : devices_) {
    const RequestMix::Shape before{
        node.allocatable.Get(*name) - used.Get(*name),
        node.allocatable.cpu - used.cpu, node.allocatable.memory - used.memory};
    const RequestMix::Shape after{before.devices - request,
                                  before.cpu - requests_.cpu,
                                  before.memory - requests_.memory};
    if (after.devices >= 0)
      added += weight * (shares->WastedIn(after) - shares->WastedIn(before));
  }
  return added;
}

}  // namespace lodestone
