#include "rules/framework/node_classes.h"

#include <cstdint>

namespace lodestone {

void NodeClasses::Split(const NodeSet& some) {
  const NodeSet inside = nodes_ & some;
  const NodeSet outside = nodes_ - some;
  renamed_.clear();
  MoveOut(inside.size() < outside.size() ? inside : outside, 1);
}

uint32_t NodeClasses::Rename(uint32_t from, int64_t value) {
  const auto [entry, is_new] = renamed_.try_emplace({from, value}, count_);
  if (is_new) ++count_;
  return entry->second;
}

void NodeClasses::SplitBy(const SpreadTally& tally) {
  renamed_.clear();
  for (const auto& [count, level] : tally.levels()) MoveOut(level.nodes, count);
}

}  // namespace lodestone
