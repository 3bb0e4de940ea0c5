// Which nodes a pod may be sent to, and what would open one to it.

#ifndef LODESTONE_INSIGHT_ADVICE_NODE_CHANGES_H_
#define LODESTONE_INSIGHT_ADVICE_NODE_CHANGES_H_

#include <vector>

#include "engine/view.h"
#include "index/node_set.h"
#include "insight/advice/fix.h"
#include "model/node.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// False for a node that no advice may get the pod onto: one that is unready,
// uninitialised or being removed, or that is closed for a reason of its own.
bool MayAdviseOn(const View& view, const PodSpec& spec, const Node& node);
// False for a node that nobody should want more of.
bool MayCopy(const PodSpec& spec, const Node& node);

// Guesses at what to do about the node's taints, cordon and limit on pods.
void ProposeForNode(const View& view, const CompiledPod& incoming, NodeId node,
                    std::vector<Change>& out);
Change AddNodesLike(const Symbol& node, int count);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_NODE_CHANGES_H_
