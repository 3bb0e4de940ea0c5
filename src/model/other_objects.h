// Namespaces, and the objects that select pods.

#ifndef LODESTONE_MODEL_OTHER_OBJECTS_H_
#define LODESTONE_MODEL_OTHER_OBJECTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/object.h"
#include "model/selector.h"

namespace lodestone {

struct Namespace : Object {
  Labels labels;
};

// An object that selects pods of its namespace: a Service, a controller or a
// budget.
struct SelectorObject : Object {
  LabelSelector selector;
};

struct DisruptionBudget : SelectorObject {
  int32_t disruptions_allowed = 0;
  int32_t current_healthy = 0;
  int32_t desired_healthy = 0;
  // unhealthyPodEvictionPolicy is AlwaysAllow.
  bool always_allows_unready = false;
  // Pods whose eviction the budget has already counted.
  std::vector<std::string> disrupted_pods;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OTHER_OBJECTS_H_
