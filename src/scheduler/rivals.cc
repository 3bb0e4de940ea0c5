#include "scheduler/rivals.h"

#include <algorithm>
#include <optional>

#include "rules/dynamic_resources.h"

namespace lodestone {
namespace {

// A scheduler that has writes to make changes one of its pods more often than
// this.
constexpr absl::Duration kQuietTime = absl::Seconds(3);
constexpr absl::Duration kLongestYield = absl::Minutes(2);

// Nothing if a claim of the pod is not known yet, and so may ask for anything.
std::optional<DeviceTable::Needs> OpenNeedsOf(const ObjectStore& objects,
                                              const Pod& pod) {
  if (WaitsForDeviceClaim(objects, pod)) return std::nullopt;
  const Node bare;
  return Unallocated(DeviceClaimsOf(objects, pod, &bare)).needs;
}

// Devices that differ may share counters, so one that has any clashes with all.
bool MayWant(const Index& index, const DeviceNeeds& needs,
             const Device& device) {
  const auto may_match = [&](const DeviceNeeds::Option& option) {
    const auto* known = index.objects().Find<DeviceClass>(
        Kind::kDeviceClass, Symbol(), option.device_class.view());
    return known &&
           std::ranges::none_of(known->selectors, [&](const Symbol& selector) {
             return index.devices().selectors().Test(selector, device.traits) ==
                    DeviceSelectors::Match::kNo;
           });
  };
  return !device.consumes.empty() ||
         std::ranges::any_of(
             needs.requests, [&](const DeviceNeeds::Request& request) {
               return std::ranges::any_of(request.options, may_match);
             });
}

}  // namespace

void Rivals::OnPod(const Pod* before, const PodPtr& after,
                   const Transaction& transaction) {
  if (before && before->pending &&
      waiting_.erase({before->ns, before->name}) > 0)
    changed_at_ = transaction.now().uptime;
  // The class behind an extended resource may be listed after the pod.
  if (after && after->pending && !after->terminating &&
      after->spec->details.gates.empty() &&
      !transaction.options().Schedules(*after->spec) &&
      (!after->spec->demand.requests.extended.empty() ||
       MayUseDevices(transaction.index().objects(), *after)))
    waiting_[{after->ns, after->name}] = after;
}

Rivals::Watch Rivals::Begin(const std::vector<DeviceClaimPtr>& claims,
                            NodeId node, const Transaction& transaction) const {
  const Index& index = transaction.index();
  Watch watch{transaction.now().uptime};
  if (waiting_.empty() || claims.empty()) return watch;
  std::vector<DeviceTable::Reachable> held =
      index.devices().ReachableFrom(node);
  std::erase_if(held, [&](const DeviceTable::Reachable& each) {
    return std::ranges::none_of(index.devices().HoldersOf(each.device->id),
                                [&](const DeviceTable::Holder& holder) {
                                  return std::ranges::count(
                                             claims, holder.claim,
                                             &DeviceClaimPtr::get) > 0;
                                });
  });
  const auto is_rival = [&](const Interned<DeviceNeeds>& needs) {
    return std::ranges::any_of(held, [&](const DeviceTable::Reachable& each) {
      return MayWant(index, *needs, *each.device);
    });
  };
  for (const auto& [name, pod] : waiting_) {
    const std::optional<DeviceTable::Needs> needs =
        OpenNeedsOf(index.objects(), *pod);
    if (!needs || std::ranges::any_of(*needs, is_rival))
      watch.pods.push_back(pod);
  }
  return watch;
}

bool Rivals::IsOver(Watch& watch, const Transaction& transaction) const {
  const auto has_devices = [&](const Pod& pod) {
    const auto found = waiting_.find({pod.ns, pod.name});
    if (found == waiting_.end()) {
      // Pods and claims come by different watches, so the claim of a pod that
      // is seen bound may be yet to come.
      const Pod* bound = transaction.index().FindPod(pod.ns, pod.name);
      return !bound || bound->pending ||
             Unallocated(
                 DeviceClaimsOf(transaction.index().objects(), *bound, nullptr))
                 .claims.empty();
    }
    return OpenNeedsOf(transaction.index().objects(), *found->second) ==
           DeviceTable::Needs();
  };
  while (!watch.pods.empty() && has_devices(*watch.pods.back()))
    watch.pods.pop_back();
  const Uptime now = transaction.now().uptime;
  return watch.pods.empty() ||
         now - std::max(watch.since, changed_at_) >= kQuietTime ||
         now - watch.since >= kLongestYield;
}

}  // namespace lodestone
