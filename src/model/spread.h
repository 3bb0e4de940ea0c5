#ifndef LODESTONE_MODEL_SPREAD_H_
#define LODESTONE_MODEL_SPREAD_H_

#include <cstdint>
#include <utility>

#include "base/symbol.h"
#include "model/pod_selector.h"

namespace lodestone {

struct SpreadConstraint {
  bool operator==(const SpreadConstraint&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const SpreadConstraint& c) {
    return H::combine(std::move(hash), c.selector, c.topology_key, c.max_skew);
  }

  // With matchLabelKeys merged in.
  SelectorRef selector;
  Symbol topology_key;
  int32_t max_skew = 1;
  // DoNotSchedule, as against ScheduleAnyway.
  bool required = true;
  int32_t min_domains = 1;
  bool honor_node_affinity = true;
  bool honor_taints = false;
  // Whether nodes count that lack the keys of the pod's other constraints. In
  // Kubernetes they do not.
  bool stands_alone = false;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_SPREAD_H_
