#include "scheduler/rivals.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "rules/dynamic_resources.h"

namespace lodestone {
namespace {

// A scheduler that has writes to make changes one of its pods more often than
// this.
constexpr absl::Duration kQuietTime = absl::Seconds(3);
constexpr absl::Duration kLongestYield = absl::Minutes(5);
// Pods come in bursts, so more are expected for this long after one. A steady
// stream of them holds up a pod of Lodestone's only for kLongestBurst.
constexpr absl::Duration kGapInBurst = absl::Milliseconds(500);
constexpr absl::Duration kLongestBurst = absl::Seconds(10);

// Nothing if a claim of the pod is not known yet, and so may ask for anything.
std::optional<DeviceTable::Needs> OpenNeedsOf(const ObjectStore& objects,
                                              const Pod& pod) {
  if (WaitsForDeviceClaim(objects, pod)) return std::nullopt;
  return Unallocated(AllDeviceClaimsOf(objects, pod)).needs;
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
  const Pod* rival = before && before->pending &&
                             waiting_.erase({before->ns, before->name}) > 0
                         ? before
                         : nullptr;
  const ObjectStore& objects = transaction.index().objects();
  // The class behind an extended resource may be listed after the pod.
  if (after && after->pending && !after->terminating &&
      after->spec->details.gates.empty() &&
      !transaction.options().Schedules(*after->spec) &&
      (!after->spec->demand.requests.extended.empty() ||
       MayUseDevices(objects, *after)))
    rival = (waiting_[{after->ns, after->name}] = after).get();
  if (rival && MayUseDevices(objects, *rival))
    changed_at_ = transaction.now().uptime;
}

bool Rivals::AreQuiet(Uptime now) const {
  return now - changed_at_ >= (waiting_.empty() ? kGapInBurst : kQuietTime);
}

bool Rivals::Contest(const Pod& pod, const Symbol& node, Uptime since,
                     Transaction& transaction) const {
  const Index& index = transaction.index();
  const Uptime now = transaction.now().uptime;
  const bool is_burst =
      now - changed_at_ < kGapInBurst && now - since < kLongestBurst;
  if ((waiting_.empty() && !is_burst) || !MayUseDevices(index.objects(), pod) ||
      now - std::max(since, changed_at_) >= kQuietTime ||
      now - since >= kLongestYield)
    return false;
  const NodeId id = index.nodes().Find(node.view()).value();
  const Unallocated wanted(
      DeviceClaimsOf(index.objects(), pod, index.nodes()[id].node.get()));
  if (wanted.claims.empty()) return false;
  if (is_burst) return true;
  DeviceSearch search(index, wanted.needs, id);
  search.Run();
  const std::vector<DeviceSearch::Pick> picks = search.Picks();
  absl::flat_hash_set<std::pair<Interned<PodSpec>, DeviceTable::Needs>> seen;
  return std::ranges::any_of(waiting_, [&](const auto& entry) {
    const Pod& rival = *entry.second;
    const std::optional<DeviceTable::Needs> needs =
        OpenNeedsOf(index.objects(), rival);
    if (!needs) return now - changed_at_ < kQuietTime;
    return seen.emplace(rival.spec, *needs).second &&
           std::ranges::any_of(picks, [&](const DeviceSearch::Pick& pick) {
             return std::ranges::any_of(*needs,
                                        [&](const Interned<DeviceNeeds>& each) {
                                          return MayWant(index, *each,
                                                         *pick.device);
                                        }) &&
                    (pick.device->node.empty() ||
                     transaction.Decide(rival).Fits(AllRules(), id));
           });
  });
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
