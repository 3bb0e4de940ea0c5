#ifndef LODESTONE_RULES_FRAMEWORK_FINDINGS_H_
#define LODESTONE_RULES_FRAMEWORK_FINDINGS_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "index/node_set.h"

namespace lodestone {

struct Rule;

// Whether evicting pods could get a node past a rejection.
enum class Remedy : bool { kNone, kEviction };

enum class Details : bool { kOmit, kKeep };

// What the filters have to say about a set of candidate nodes. Every filter
// sees every candidate, so a decision and its explanation are the same run.
class Findings {
 public:
  struct Rejection {
    const Rule* rule;
    // Orders the rejections of separate runs: the rule's turn, then the call's.
    std::pair<int, int> step;
    // Names no node and no other pod, as it goes into the pod's events.
    std::string message;
    Remedy remedy;
    NodeSet nodes;
    // Filled with Details::kKeep.
    absl::flat_hash_map<NodeId, std::string> details;
  };
  using Detail = absl::FunctionRef<std::string(NodeId)>;

  Findings(NodeSet candidates, Details details)
      : candidates_(candidates),
        passed_(std::move(candidates)),
        details_(details) {}

  // For filters. Nodes that are no candidates are ignored.
  const NodeSet& candidates() const { return candidates_; }
  void Reject(NodeSet nodes, absl::string_view message, Remedy remedy,
              Detail detail);
  // Records that `nodes` miss a strict preference, each at some cost.
  void Penalize(const NodeSet& nodes, absl::FunctionRef<int64_t(NodeId)> cost);

  // What follows is `rule`'s.
  void Begin(const Rule& rule);
  // Takes on the rejections, but not the penalties, of another run of the same
  // rules.
  void Merge(Findings other);

  const NodeSet& passed() const { return passed_; }
  // In filter order.
  const std::vector<Rejection>& rejections() const { return rejections_; }
  int64_t shortfall(NodeId node) const {
    return node < shortfalls_.size() ? shortfalls_[node] : 0;
  }
  // The passing nodes with the lowest shortfall.
  NodeSet Preferred() const;

 private:
  NodeSet candidates_;
  NodeSet passed_;
  Details details_;
  const Rule* rule_ = nullptr;
  std::pair<int, int> step_;
  std::vector<Rejection> rejections_;
  std::vector<int64_t> shortfalls_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_FINDINGS_H_
