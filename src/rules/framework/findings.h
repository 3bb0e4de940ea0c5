#ifndef LODESTONE_RULES_FRAMEWORK_FINDINGS_H_
#define LODESTONE_RULES_FRAMEWORK_FINDINGS_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "index/node_set.h"
#include "rules/framework/reason.h"

namespace lodestone {

struct Rule;

// How much is found out about a node that fails.
enum class Details : uint8_t {
  // At least its first reason.
  kOmit,
  kEveryReason,
  // Every reason, with the details behind each.
  kKeep,
};

// What the filters have to say about a set of candidate nodes. Every filter
// sees every candidate, so a decision and its explanation are the same run.
class Findings {
 public:
  struct Rejection {
    const Rule* rule;
    // Orders the rejections of separate runs: by rule, then by call.
    std::pair<int, int> step;
    Reason reason;
    Remedy remedy;
    NodeSet nodes;
  };

  using Detail = absl::FunctionRef<std::string(NodeId)>;

  Findings(NodeSet candidates, Details details)
      : candidates_(candidates),
        passed_(std::move(candidates)),
        mode_(details) {}

  // For filters. Nodes that are no candidates are ignored.
  const NodeSet& candidates() const { return candidates_; }
  Details details() const { return mode_; }
  bool keeps_details() const { return mode_ == Details::kKeep; }
  void Reject(NodeSet nodes, const Reason& reason, Remedy remedy,
              Detail detail);
  // Records that `nodes` may fail for a reason that cannot be judged. They
  // pass.
  void LeaveUnjudged(NodeSet nodes, const Reason& reason);
  // Records that `nodes` miss a strict preference, each at some cost.
  void Penalize(const NodeSet& nodes, absl::FunctionRef<int64_t(NodeId)> cost);

  // Takes back every rejection of `nodes`, which must then be rejected again.
  void Withdraw(const NodeSet& nodes);
  // What follows is `rule`'s.
  void Begin(const Rule& rule);
  // Takes on the rejections, but not the penalties, of another run of the same
  // rules.
  void Merge(Findings other);

  const NodeSet& passed() const { return passed_; }
  // In filter order. A reason may come more than once.
  const std::vector<Rejection>& rejections() const { return rejections_; }
  // Those of the rejections, each once.
  std::vector<Reason> Reasons() const;
  // What is unjudged on `node`, or on any of `nodes`.
  std::vector<Reason> UnjudgedOn(NodeId node) const {
    return UnjudgedOn(NodeSet::Of(node));
  }
  std::vector<Reason> UnjudgedOn(const NodeSet& nodes) const;
  // The passing nodes on which nothing is unjudged.
  NodeSet Judged() const { return passed_ - Unjudged(); }
  // The nodes, passing or not, on which something is.
  NodeSet Unjudged() const;
  // Leaves only the judged nodes passing.
  void RejectUnjudged() {
    if (!unjudged_.empty()) passed_ = Judged();
  }
  // The first few taints, labels, terms or pods behind a reason. It may name
  // other tenants' pods. Empty unless details are kept.
  std::string DetailOf(const Reason& reason, NodeId node) const;

  int64_t shortfall(NodeId node) const {
    return node < shortfalls_.size() ? shortfalls_[node] : 0;
  }
  // The passing nodes with the lowest shortfall.
  NodeSet Preferred() const;

 private:
  using DetailList = absl::InlinedVector<std::string, 1>;

  NodeSet candidates_;
  NodeSet passed_;
  Details mode_;
  const Rule* rule_ = nullptr;
  std::pair<int, int> step_;
  std::vector<Rejection> rejections_;
  absl::flat_hash_map<Reason, absl::flat_hash_map<NodeId, DetailList>> details_;
  std::vector<std::pair<Reason, NodeSet>> unjudged_;
  std::vector<int64_t> shortfalls_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_FINDINGS_H_
