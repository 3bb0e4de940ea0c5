#ifndef LODESTONE_MODEL_NODE_H_
#define LODESTONE_MODEL_NODE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "model/cattle_label.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/resources.h"
#include "model/taint.h"

namespace lodestone {

// One name of an image, and the image's size in bytes.
using Image = std::pair<Symbol, int64_t>;

// A condition of a node that is not as it should be.
struct NodeTrouble {
  bool operator==(const NodeTrouble&) const = default;

  Symbol type;
  Symbol reason;
  std::string message;
};

struct Node : Object {
  // Null if that condition is fine, or not reported.
  const NodeTrouble* FindTrouble(absl::string_view type) const {
    const auto found = std::ranges::find_if(
        troubles, [&](const NodeTrouble& each) { return each.type == type; });
    return found == troubles.end() ? nullptr : &*found;
  }

  bool operator==(const Node&) const = default;

  Labels labels;
  TaintSet taints;
  bool unschedulable = false;
  bool terminating = false;
  // Made by a simulation.
  bool imagined = false;
  // The name of the Cluster API object that owns its machine, if one does.
  Symbol machine_owner;
  // Unix seconds; zero if unknown.
  int64_t created = 0;
  std::vector<NodeTrouble> troubles;
  // The annotation that asks autoscalers to leave the node alone, if any.
  Symbol opt_out;
  Resources allocatable;
  int64_t max_pods = 0;
  // What autoscalers count against their limits.
  Resources capacity;
  // The extended resources that its status names, with none allocatable.
  std::vector<Symbol> unavailable;
  // Null if there are none. No name repeats.
  Interned<std::vector<Image>> images;

  // Null if there are none.
  Interned<std::vector<Symbol>> declared_features;
  Symbol kubelet_version;
  Symbol kernel_version;
  Symbol runtime_version;

  // The io.rancher.host.* labels that Cattle implies and the node does not set.
  Labels implied_labels;
  // The annotation io.rancher.scheduler.require_any as written, and those of
  // its items that are well formed.
  Symbol require_any;
  std::vector<CattleLabel> required_labels;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_NODE_H_
