#ifndef LODESTONE_MODEL_NODE_H_
#define LODESTONE_MODEL_NODE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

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

struct Node : Object {
  bool operator==(const Node&) const = default;

  Labels labels;
  TaintSet taints;
  bool unschedulable = false;
  // The annotation that asks autoscalers to leave the node alone, if any.
  Symbol opt_out;
  Resources allocatable;
  int64_t max_pods = 0;
  // Null if there are none. No name repeats.
  Interned<std::vector<Image>> images;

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
