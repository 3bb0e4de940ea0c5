// Guesses generously at what keeps a pod off a node, and decides nothing: only
// a check tells which changes are needed, or whether they are enough.

#ifndef LODESTONE_INSIGHT_ADVICE_CHANGES_H_
#define LODESTONE_INSIGHT_ADVICE_CHANGES_H_

#include <vector>

#include "engine/view.h"
#include "index/node_set.h"
#include "insight/advice/fix.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// Changes to the pod and to the node. Those that are better spared come first.
std::vector<Change> ChangesFor(const View& view, const CompiledPod& incoming,
                               NodeId node);

// The pods of the cluster that may be in the way, on the node or near it.
std::vector<PodPtr> PodsInTheWay(const CompiledPod& incoming, NodeId node);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_CHANGES_H_
