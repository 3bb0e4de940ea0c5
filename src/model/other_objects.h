// The objects besides nodes and pods that bear on scheduling.

#ifndef LODESTONE_MODEL_OTHER_OBJECTS_H_
#define LODESTONE_MODEL_OTHER_OBJECTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/object.h"
#include "model/selector.h"

namespace lodestone {

struct Namespace : Object {
  Labels labels;
};

// An object that selects pods of its namespace: a Service, a
// ReplicationController, a ReplicaSet, a StatefulSet or a budget.
struct SelectorObject : Object {
  LabelSelector selector;
};

struct Claim : Object {
  // Empty until bound.
  std::string volume;
  std::string storage_class;
  bool terminating = false;
};

struct Volume : Object {
  // Any one must match, if the volume has a node affinity at all.
  std::optional<std::vector<NodeTerm>> required_nodes;
};

struct StorageClass : Object {
  // WaitForFirstConsumer, as against Immediate.
  bool binds_late = false;
};

struct DisruptionBudget : SelectorObject {
  int32_t disruptions_allowed = 0;
  // Pods whose eviction the budget has already counted.
  std::vector<std::string> disrupted_pods;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OTHER_OBJECTS_H_
