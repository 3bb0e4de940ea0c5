#ifndef LODESTONE_INSIGHT_ADVICE_CHANGES_H_
#define LODESTONE_INSIGHT_ADVICE_CHANGES_H_

#include <functional>
#include <string>
#include <vector>

#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// One thing that someone could change for a pod to fit.
struct Change {
  // An imperative: "tolerate gpu=yes:NoSchedule".
  std::string text;
  // A change to the pod, or else another pod to take away.
  std::function<void(Pod& pod, PodSpec& spec)> edit;
  const Pod* move = nullptr;
  // Whether it helps on the one node alone.
  bool local = false;
};

// Both guess generously at what keeps the pod off `node`, and decide
// nothing: only a check tells which are needed, or whether they are enough.
// Those that are better spared come first.
std::vector<Change> EditsFor(const CompiledPod& incoming, NodeId node);
std::vector<Change> MovesFor(const CompiledPod& incoming, NodeId node);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_CHANGES_H_
