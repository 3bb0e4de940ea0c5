#include "index/request_mix.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

constexpr size_t kMaxShapes = 256;
constexpr size_t kMaxKnownRooms = 1 << 15;
constexpr int64_t kPodsPerChange = 8;
constexpr int64_t kMostPatience = 64;

bool HasDeviceClaims(const Pod* pod) {
  return pod && pod->claims && !pod->claims->devices.empty();
}

}  // namespace

double RequestMix::Shares::WastedIn(const Shape& room) const {
  if (room.devices <= 0) return 0;
  if (known_.size() >= kMaxKnownRooms) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(room, 0);
  if (!is_new) return entry->second;
  double unfit = 0;
  for (const auto& [shape, share] : shapes_) {
    if (!shape.FitsIn(room)) unfit += share;
  }
  return entry->second = unfit * static_cast<double>(room.devices);
}

bool RequestMix::Count(const Resources& requests, int by,
                       CountsByResource& all) {
  bool is_news = false;
  for (const auto& [resource, devices] : requests.extended) {
    Counts& counts = all[resource];
    const auto [count, is_new] =
        counts.try_emplace(Shape{devices, requests.cpu, requests.memory}, 0);
    if ((count->second += by) == 0) counts.erase(count);
    is_news |= (is_new && counts.size() <= kMaxShapes) || counts.empty();
    if (counts.empty()) all.erase(resource);
  }
  return is_news;
}

void RequestMix::Update(const Pod* before, const Pod* after) {
  const bool is_same = before && after && before->spec == after->spec &&
                       before->claims == after->claims;
  for (const auto& [pod, by] : {std::pair(after, 1), std::pair(before, -1)}) {
    if (HasDeviceClaims(pod)) {
      by > 0 ? void(claimants_.insert(pod)) : void(claimants_.erase(pod));
    } else if (!pod || is_same || pod->spec->demand.requests.extended.empty()) {
      continue;
    } else if (Count(pod->spec->demand.requests, by, counts_)) {
      patience_ = 0;
    }
    if (!is_same) --patience_;
  }
}

Resources RequestMix::RequestsOf(const Pod& pod) const {
  Resources requests = pod.spec->demand.requests;
  if (!pod.claims) return requests;
  for (const DeviceClaimRef& ref : pod.claims->devices) {
    const auto* claim = objects_.Find<ResourceClaim>(Kind::kResourceClaim,
                                                     pod.ns, ref.claim.view());
    for (size_t i = 0; claim && i < claim->needs->requests.size(); ++i) {
      const DeviceNeeds::Option& option =
          claim->needs->requests[i].options.front();
      const auto* known = objects_.Find<DeviceClass>(
          Kind::kDeviceClass, Symbol(), option.device_class.view());
      if (!known || !option.count || option.admin_access) continue;
      requests.Add(Symbol(absl::StrCat(kDeviceClassPrefix, known->name)),
                   *option.count);
      if (!known->extended_resource.empty())
        requests.Add(known->extended_resource, *option.count);
    }
  }
  return requests;
}

RequestMix::Shape RequestMix::FreeOn(NodeId node,
                                     const Symbol& resource) const {
  const Resources& room = nodes_[node].allocatable;
  const Resources& used = nodes_[node].used.requests;
  const int64_t listed = room.Get(resource);
  const DeviceClass* known =
      listed == 0 ? DeviceClassBehind(objects_, resource) : nullptr;
  return {
      known ? devices_.CountFree(*known, node) : listed - used.Get(resource),
      room.cpu - used.cpu, room.memory - used.memory};
}

RequestMix::Shares RequestMix::SharesOf(const Symbol& resource,
                                        const Counts& counts) const {
  std::vector<std::pair<int64_t, Shape>> commonest;
  for (const auto& [shape, count] : counts)
    commonest.emplace_back(count, shape);
  std::ranges::sort(commonest, std::greater());
  commonest.resize(std::min(commonest.size(), kMaxShapes));
  Counts rooms;
  for (const NodeId node : nodes_.all()) {
    if (const Shape room = FreeOn(node, resource); room.devices > 0)
      rooms[room] += room.devices;
  }
  Shares shares;
  double total = 0;
  for (const auto& [count, shape] : commonest) {
    int64_t free = 0;
    for (const auto& [room, devices] : rooms)
      free += shape.FitsIn(room) ? devices : 0;
    if (free == 0) continue;
    const double weight =
        static_cast<double>(count * shape.devices) / static_cast<double>(free);
    shares.shapes_.emplace_back(shape, weight);
    total += weight;
  }
  for (auto& [shape, share] : shares.shapes_) share /= total;
  return shares;
}

uint64_t RequestMix::Learn() {
  if (patience_ >= 0) return version_;
  CountsByResource all = counts_;
  for (const Pod* pod : claimants_) Count(RequestsOf(*pod), 1, all);
  shares_.clear();
  patience_ = all.empty() ? 0 : kMostPatience;
  for (const auto& [resource, counts] : all) {
    int64_t pods = 0;
    for (const auto& [shape, count] : counts) pods += count;
    patience_ = std::min(patience_, pods / kPodsPerChange);
    shares_[resource] = SharesOf(resource, counts);
  }
  return ++version_;
}

const RequestMix::Shares& RequestMix::Of(const Symbol& resource) const {
  thread_local const Shares none;
  const auto found = shares_.find(resource);
  return found == shares_.end() ? none : found->second;
}

}  // namespace lodestone
