#include "index/request_mix.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lodestone {
namespace {

constexpr size_t kMaxShapes = 256;
constexpr size_t kMaxKnownRooms = 1 << 15;
constexpr int64_t kPodsPerChange = 8;

}  // namespace

double RequestMix::Shares::WastedIn(const Shape& room) const {
  if (room.devices <= 0) return 0;
  if (known_.size() >= kMaxKnownRooms) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(room, 0);
  if (!is_new) return entry->second;
  double unfit = 0;
  for (const auto& [shape, share] : shapes_) {
    if (shape.devices > room.devices || shape.cpu > room.cpu ||
        shape.memory > room.memory)
      unfit += share;
  }
  return entry->second = unfit * static_cast<double>(room.devices);
}

void RequestMix::Count(const Resources& requests, int by) {
  for (const auto& [resource, devices] : requests.extended) {
    Entry& entry = entries_[resource];
    const auto [count, is_new] = entry.counts.try_emplace(
        Shape{devices, requests.cpu, requests.memory}, 0);
    if ((count->second += by) == 0) entry.counts.erase(count);
    if (is_new && entry.counts.size() <= kMaxShapes) entry.patience = 0;
    due_ |= --entry.patience < 0 || entry.counts.empty();
    if (entry.counts.empty()) entries_.erase(resource);
  }
}

uint64_t RequestMix::Learn() {
  if (!std::exchange(due_, false)) return version_;
  for (auto& [resource, entry] : entries_) {
    std::vector<std::pair<int64_t, Shape>> commonest;
    for (const auto& [shape, count] : entry.counts)
      commonest.emplace_back(count, shape);
    std::ranges::sort(commonest, std::greater());
    commonest.resize(std::min(commonest.size(), kMaxShapes));
    int64_t pods = 0;
    for (const auto& [count, shape] : commonest) pods += count;
    entry.patience = pods / kPodsPerChange;
    entry.shares = {};
    for (const auto& [count, shape] : commonest)
      entry.shares.shapes_.emplace_back(
          shape, static_cast<double>(count) / static_cast<double>(pods));
  }
  return ++version_;
}

const RequestMix::Shares& RequestMix::Of(const Symbol& resource) const {
  thread_local const Shares none;
  const auto found = entries_.find(resource);
  return found == entries_.end() ? none : found->second.shares;
}

}  // namespace lodestone
