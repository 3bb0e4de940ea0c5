#ifndef LODESTONE_INSIGHT_EXPLANATION_H_
#define LODESTONE_INSIGHT_EXPLANATION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "model/object.h"
#include "rules/framework/profile.h"

namespace lodestone {

class Index;

// Every rule's verdict on every node, for one pod.
struct Explanation {
  struct Reason {
    absl::string_view rule;
    // kube-scheduler's text.
    std::string message;
    // The taint, label, term or pod at fault. May name other tenants' pods.
    std::string detail;
    bool resolvable = false;
  };
  struct Score {
    absl::string_view rule;
    // Normalised over the feasible nodes, then weighted.
    int64_t value = 0;
  };
  struct NodeVerdict {
    bool feasible() const { return reasons.empty(); }

    NodePtr node;
    // In filter order, one for each message.
    std::vector<Reason> reasons;
    // Empty unless feasible.
    std::vector<Score> scores;
    int64_t total = 0;
    // How far the node is from meeting the pod's strict preferences. The lowest
    // wins, whatever the totals.
    int64_t shortfall = 0;
  };

  // By node name.
  std::vector<NodeVerdict> nodes;
  // The node that Lodestone would choose; empty if none is feasible.
  std::string choice;
  // Caveats, such as what only kube-scheduler can evaluate.
  std::vector<std::string> notes;
};

// Judges `pod` as if it were pending, even if `index` has it on a node. Leaves
// `index` as it was.
Explanation Explain(Index& index, const Profile& profile, const Pod& pod,
                    absl::Time now);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLANATION_H_
