#include "rules/framework/node_classes.h"

#include <cstdint>
#include <vector>

namespace lodestone {

void NodeClasses::Split(const NodeSet& some) {
  const NodeSet inside = nodes_ & some;
  const NodeSet outside = nodes_ - some;
  renamed_.clear();
  MoveOut(inside.size() < outside.size() ? inside : outside, 1);
}

void NodeClasses::SplitBy(absl::FunctionRef<int64_t(NodeId)> value_of) {
  renamed_.clear();
  for (const NodeId node : nodes_)
    class_of_[node] = Rename(class_of_[node], value_of(node));
}

uint32_t NodeClasses::Rename(uint32_t from, int64_t value) {
  const auto [entry, is_new] = renamed_.try_emplace({from, value}, count_);
  if (is_new) ++count_;
  return entry->second;
}

void NodeClasses::SplitBy(const SpreadTally& tally) {
  for (const auto& [count, level] : tally.levels()) {
    // Few classes are in use, so a table by class beats Rename()'s.
    std::vector<uint32_t> renamed(count_);
    (level.nodes & nodes_).ForEach([&](NodeId node) {
      uint32_t& to = renamed[class_of_[node]];
      if (to == 0) to = count_++;
      class_of_[node] = to;
    });
  }
}

}  // namespace lodestone
