#include "model/pod.h"

#include <algorithm>
#include <cstdint>

namespace lodestone {

const ContainerRequests* PodDetails::PeakOf(const Symbol& resource) const {
  if (pod_level.Get(resource) > 0) return nullptr;
  const ContainerRequests* peak = nullptr;
  int64_t most = 0;
  int64_t running = 0;
  for (const ContainerRequests& container : containers) {
    const int64_t total = running + container.requests.Get(resource);
    const bool is_init = container.role == ContainerRequests::Role::kInit;
    if (!is_init) running = total;
    if (total >= most) peak = is_init && total > most ? &container : nullptr;
    most = std::max(most, total);
  }
  return peak;
}

}  // namespace lodestone
