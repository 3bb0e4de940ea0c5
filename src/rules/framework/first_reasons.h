#ifndef LODESTONE_RULES_FRAMEWORK_FIRST_REASONS_H_
#define LODESTONE_RULES_FRAMEWORK_FIRST_REASONS_H_

#include <string>
#include <vector>

#include "index/node_set.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

// Nodes that kube-scheduler would give the same status: that of the first rule
// that they fail.
struct FirstReason {
  std::string Message() const;

  const Rule* rule;
  // Several only for a rule that reports every reason.
  std::vector<Reason> reasons;
  Remedy remedy;
  NodeSet nodes;
};

// Each rejected node is in exactly one.
std::vector<FirstReason> FirstReasons(const Findings& findings);

// The nodes of each, as kube-scheduler puts it in a pod's events.
std::string CountByCause(const Findings& findings);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_FIRST_REASONS_H_
