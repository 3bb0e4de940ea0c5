#ifndef LODESTONE_INSIGHT_EXPLAIN_EXPLANATION_H_
#define LODESTONE_INSIGHT_EXPLAIN_EXPLANATION_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "engine/decision.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "lodestone/v1/insight.pb.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

// The rules' verdict on some nodes, for one pod. The nodes must not change
// while this lives.
class Explanation {
 public:
  // The nodes that fail for one reason.
  struct Failure {
    const Rule* rule;
    Reason reason;
    NodeSet nodes;
    // Whether evicting pods could help on any of them.
    bool resolvable = false;
  };

  // Unless `details` are kept, it has no scores or examples either. If the
  // `planned` node passes, it is named as the best.
  Explanation(Decision& decision, Rules rules, const NodeSet& nodes,
              Details details, std::optional<NodeId> planned = std::nullopt);

  const Findings& findings() const { return findings_; }
  const std::vector<Failure>& failures() const { return failures_; }

  // One for each node, by name.
  void WriteVerdicts(
      google::protobuf::RepeatedPtrField<v1::NodeVerdict>& verdicts) const;
  // Fills in all but the fixes.
  void WriteSummary(v1::Summary& summary) const;

 private:
  struct Scores {
    std::vector<std::pair<const Rule*, int64_t>> by_rule;
    int64_t total = 0;
  };

  void WriteVerdict(NodeId node, v1::NodeVerdict& verdict) const;
  void WriteExamples(const Failure& failure, v1::Summary::Cause& cause) const;
  void WriteBest(v1::Summary& summary) const;

  const NodeTable& nodes_;
  const Findings findings_;
  std::vector<Failure> failures_;

  // These are filled only if details are kept.
  std::vector<NodeId> by_name_;
  absl::flat_hash_map<NodeId, Scores> scores_;
  std::optional<NodeId> choice_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_EXPLANATION_H_
