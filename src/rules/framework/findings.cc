#include "rules/framework/findings.h"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "absl/strings/str_join.h"
#include "rules/framework/rule.h"

namespace lodestone {

namespace {

// A pod with hundreds of terms may fail all of them on every node.
constexpr size_t kMaxDetails = 4;

void AddDetail(auto& list, absl::FunctionRef<std::string()> make) {
  if (list.size() == kMaxDetails) return;
  std::string detail = make();
  if (std::ranges::count(list, detail) == 0) list.push_back(std::move(detail));
}

}  // namespace

void Findings::Begin(const Rule& rule) {
  rule_ = &rule;
  step_ = {step_.first + 1, 0};
}

void Findings::Reject(NodeSet nodes, const Reason& reason, Remedy remedy,
                      Detail detail) {
  ++step_.second;
  nodes &= candidates_;
  if (nodes.empty()) return;
  passed_ -= nodes;
  if (keeps_details()) {
    auto& lists = details_[reason];
    lists.reserve(nodes.size());
    for (const NodeId node : nodes)
      AddDetail(lists[node], [&] { return detail(node); });
  }
  rejections_.push_back({rule_, step_, reason, remedy, std::move(nodes)});
}

void Findings::Withdraw(const NodeSet& nodes) {
  std::erase_if(rejections_, [&](Rejection& rejection) {
    return (rejection.nodes -= nodes).empty();
  });
}

std::vector<Reason> Findings::Reasons() const {
  std::vector<Reason> reasons;
  for (const Rejection& rejection : rejections_) {
    if (std::ranges::count(reasons, rejection.reason) == 0)
      reasons.push_back(rejection.reason);
  }
  return reasons;
}

void Findings::LeaveUnjudged(NodeSet nodes, const Reason& reason) {
  unjudged_.emplace_back(reason, std::move(nodes));
}

std::vector<Reason> Findings::UnjudgedOn(const NodeSet& nodes) const {
  std::vector<Reason> reasons;
  for (const auto& [reason, where] : unjudged_) {
    if (!(where & nodes).empty() && std::ranges::count(reasons, reason) == 0)
      reasons.push_back(reason);
  }
  return reasons;
}

NodeSet Findings::Unjudged() const {
  NodeSet nodes;
  for (const auto& [reason, where] : unjudged_) nodes |= where;
  return nodes;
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
  for (const auto& [reason, lists] : other.details_) {
    for (const auto& [node, list] : lists) {
      for (const std::string& detail : list) {
        AddDetail(details_[reason][node], [&] { return detail; });
      }
    }
  }
}

std::string Findings::DetailOf(const Reason& reason, NodeId node) const {
  const auto lists = details_.find(reason);
  return lists == details_.end() ? ""
                                 : absl::StrJoin(lists->second.at(node), "; ");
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
