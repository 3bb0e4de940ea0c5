#ifndef LODESTONE_EXTENDER_REASONS_H_
#define LODESTONE_EXTENDER_REASONS_H_

#include <string>
#include <vector>

#include "index/node_set.h"
#include "rules/framework/findings.h"

namespace lodestone {

// Nodes that kube-scheduler would give the same status: that of the first rule
// that they fail.
struct FirstReason {
  const Rule* rule;
  std::string message;
  Remedy remedy;
  NodeSet nodes;
};

// Each rejected node is in exactly one.
std::vector<FirstReason> FirstReasons(const Findings& findings);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_REASONS_H_
