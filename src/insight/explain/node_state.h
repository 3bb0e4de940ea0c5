// Says what state a node is in, by its taints and conditions.

#ifndef LODESTONE_INSIGHT_EXPLAIN_NODE_STATE_H_
#define LODESTONE_INSIGHT_EXPLAIN_NODE_STATE_H_

#include <string>

#include "model/known_taints.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/taint.h"

namespace lodestone {

// The gravest thing that closes a node to a pod.
struct Closure {
  // `taint` has an empty key if nothing does.
  static Closure Of(const PodSpec& spec, const Node& node);

  // It follows the node's name: "is being removed".
  std::string State() const;
  // Sentences about who set the taint, what lifts it, and what the node says.
  // Empty for a taint that is not well known.
  std::string Background(const Node& node) const;

  Taint taint;
  // Null unless the taint is well known.
  const KnownTaint* known = nullptr;
};

// "KubeletNotReady: cni plugin not initialized".
std::string WordsOf(const NodeTrouble& trouble);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_NODE_STATE_H_
