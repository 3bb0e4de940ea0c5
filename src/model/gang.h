// Pods that are placed all together, or not at all.

#ifndef LODESTONE_MODEL_GANG_H_
#define LODESTONE_MODEL_GANG_H_

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "base/symbol.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/resources.h"

namespace lodestone {

// The members of a gang that must share a domain: its key, and their PodSet's
// name, which may be empty.
using PodSet = std::pair<Symbol, Symbol>;

// What a pod says of its gang.
struct GangRef {
  bool is_in_annotation() const { return source == Kind::kPod; }
  PodSet pod_set() const { return {required_key, pod_set_name}; }
  bool operator==(const GangRef&) const = default;

  // Empty for a pod that is in no gang.
  Symbol name;
  // The kind of PodGroup that has the name, or kPod for the rules annotation.
  Kind source = Kind::kPod;
  // From the rules annotation.
  int32_t min_pods = 0;
  // The members that name a key must, or would like to, share a domain of it.
  Symbol required_key;
  Symbol preferred_key;
  Symbol pod_set_name;
  // What Volcano's minTaskMember counts the pod as.
  Symbol task;
  // Its controller may create the other members only once this one is bound.
  bool goes_first = false;
};

// A gang's namespace, source and name.
using GangId = std::tuple<Symbol, Kind, Symbol>;

struct PodGroup : Object {
  // At least one, and no less than the sum of `min_by_task`.
  int32_t min_pods = 1;
  std::map<Symbol, int32_t> min_by_task;
  Resources min_resources;
  // It must keep to a tier of Volcano's HyperNodes, which Lodestone does not
  // read.
  bool has_hard_network_topology = false;
  // It is of a Volcano Job.
  bool is_volcanos = false;
  // Empty for the default one.
  Symbol queue;
  Symbol phase;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_GANG_H_
