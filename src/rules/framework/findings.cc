#include "rules/framework/findings.h"

#include <algorithm>
#include <limits>

namespace lodestone {

void Findings::Begin(const Rule& rule) {
  rule_ = &rule;
  step_ = {step_.first + 1, 0};
}

void Findings::Reject(NodeSet nodes, absl::string_view message, Remedy remedy,
                      Detail detail) {
  ++step_.second;
  nodes &= candidates_;
  if (nodes.empty()) return;
  passed_ -= nodes;
  Rejection& rejection = rejections_.emplace_back(
      Rejection{rule_, step_, std::string(message), remedy, std::move(nodes)});
  if (details_ == Details::kOmit) return;
  for (const NodeId node : rejection.nodes)
    rejection.details[node] = detail(node);
}

void Findings::Penalize(const NodeSet& nodes,
                        absl::FunctionRef<int64_t(NodeId)> cost) {
  for (const NodeId node : nodes& candidates_) {
    if (node >= shortfalls_.size()) shortfalls_.resize(node + node / 2 + 1);
    shortfalls_[node] += cost(node);
  }
}

void Findings::Merge(Findings other) {
  for (Rejection& rejection : other.rejections_) {
    passed_ -= rejection.nodes;
    const auto place = std::ranges::upper_bound(rejections_, rejection.step, {},
                                                &Rejection::step);
    rejections_.insert(place, std::move(rejection));
  }
}

NodeSet Findings::Preferred() const {
  NodeSet preferred = passed_;
  if (shortfalls_.empty()) return preferred;
  int64_t lowest = std::numeric_limits<int64_t>::max();
  for (const NodeId node : passed_) lowest = std::min(lowest, shortfall(node));
  for (const NodeId node : passed_) {
    if (shortfall(node) > lowest) preferred.Erase(node);
  }
  return preferred;
}

}  // namespace lodestone
