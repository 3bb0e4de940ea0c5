#include "rules/framework/fragmentation.h"

namespace lodestone {

Fragmentation::Fragmentation(const CompiledPod& incoming)
    : index_(incoming.index()),
      requests_(index_.mix().RequestsOf(incoming.pod())) {
  RequestMix& mix = index_.mix();
  mix.Learn();
  for (const auto& [name, weight] : incoming.profile().fit_resources)
    devices_.push_back({&name, requests_.Get(name), static_cast<double>(weight),
                        &mix.Of(name)});
}

double Fragmentation::AddedOn(NodeId node) const {
  double added = 0;
  for (const auto& [name, request, weight, shares] : devices_) {
    const auto before = index_.mix().FreeOn(node, *name);
    const RequestMix::Shape after{before.devices - request,
                                  before.cpu - requests_.cpu,
                                  before.memory - requests_.memory};
    if (after.devices >= 0)
      added += weight * (shares->WastedIn(after) - shares->WastedIn(before));
  }
  return added;
}

double Fragmentation::LeftOn(NodeId node) const {
  // A device counts as sixteen CPUs.
  constexpr double kMillicoresPerDevice = 16'000;
  const NodeState& state = index_.nodes()[node];
  double left =
      static_cast<double>(state.allocatable.cpu - state.used.requests.cpu) /
      kMillicoresPerDevice;
  for (const Device& each : devices_)
    left += static_cast<double>(index_.mix().FreeOn(node, *each.name).devices);
  return left;
}

}  // namespace lodestone
