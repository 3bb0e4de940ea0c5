#include "index/device_table.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace lodestone {
namespace {

constexpr size_t kMaxAnswers = 64;

void AddOnce(const auto& item, auto& list) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

DeviceTable::Pool PoolOf(std::vector<const ResourceSlice*> slices) {
  DeviceTable::Pool pool{.slices = std::move(slices)};
  const int64_t latest =
      std::ranges::max(pool.slices, {}, &ResourceSlice::generation)->generation;
  absl::flat_hash_set<Symbol> names;
  absl::flat_hash_set<Symbol> nodes;
  for (const ResourceSlice* slice : pool.slices) {
    if (slice->generation != latest) continue;
    pool.current.push_back(slice);
    for (const Device& device : slice->devices) {
      if (!names.insert(device.id.name).second)
        return {.slices = std::move(pool.slices)};
      pool.needs_binding |= !device.binding_conditions.empty();
      pool.has_counters |= !device.consumes.empty();
      device.node.empty() ? AddOnce(device.nodes, pool.affinities)
                          : void(nodes.insert(device.node));
    }
  }
  pool.nodes.assign(nodes.begin(), nodes.end());
  std::ranges::sort(pool.current, {}, &ResourceSlice::name);
  const int64_t expected = pool.current.front()->slice_count;
  pool.is_complete = expected == 0 || std::ssize(pool.current) == expected;
  return pool;
}

}  // namespace

const DeviceClass* DeviceClassBehind(const ObjectStore& objects,
                                     const Symbol& resource) {
  if (objects.IsUnlisted(Kind::kDeviceClass) &&
      absl::StartsWith(resource.view(), kDeviceClassPrefix)) {
    // The class may exist. This one has no name, so its devices are not judged.
    static const auto& unknown = *new DeviceClass;
    return &unknown;
  }
  if (objects.Count(Kind::kDeviceClass) == 0) return nullptr;
  if (absl::string_view name = resource.view();
      absl::ConsumePrefix(&name, kDeviceClassPrefix))
    return objects.Find<DeviceClass>(Kind::kDeviceClass, Symbol(), name);
  const auto classes =
      objects.InGroup<DeviceClass>(Kind::kDeviceClass, resource);
  return classes.empty() ? nullptr
                         : std::ranges::max(classes, {}, &DeviceClass::created);
}

void DeviceTable::File(const Pool& pool, bool present) {
  const auto file = [&](const auto& keys, auto& lists) {
    for (const auto& key : keys) {
      present ? lists[key].push_back(&pool)
              : void(std::erase(lists[key], &pool));
      if (lists[key].empty()) lists.erase(key);
    }
  };
  file(pool.nodes, local_);
  file(pool.affinities, remote_);
  Touch(pool);
  if (!present) {
    for (const NodeAffinity& affinity : pool.affinities)
      matching_.erase(affinity);
  }
}

const NodeSet& DeviceTable::Matching(const NodeAffinity& affinity) {
  if (std::exchange(labels_version_, nodes_.labels_version()) !=
      nodes_.labels_version())
    matching_.clear();
  const auto [entry, is_new] = matching_.try_emplace(affinity);
  if (is_new) entry->second = nodes_.Matching(affinity);
  return entry->second;
}

void DeviceTable::Touch(const Pool& pool) {
  for (const Symbol& name : pool.nodes) {
    if (const std::optional<NodeId> node = nodes_.Find(name.view()))
      nodes_.Touch(*node);
  }
  for (const NodeAffinity& affinity : pool.affinities)
    Matching(affinity).ForEach([&](NodeId node) { nodes_.Touch(node); });
}

void DeviceTable::Update(const ResourceSlice* before,
                         const ResourceSlice* after) {
  for (const ResourceSlice* slice : {before, after}) {
    if (!slice) continue;
    const std::pair key(slice->driver, slice->pool);
    Pool& pool = pools_[key];
    File(pool, /*present=*/false);
    slice == after ? pool.slices.push_back(slice)
                   : void(std::erase(pool.slices, slice));
    if (pool.slices.empty()) {
      pools_.erase(key);
    } else {
      File(pool = PoolOf(std::move(pool.slices)), /*present=*/true);
    }
  }
}

void DeviceTable::Update(const ResourceClaim* before,
                         const ResourceClaim* after) {
  absl::InlinedVector<const Pool*, 2> touched;
  for (const ResourceClaim* claim : {before, after}) {
    if (!claim || !claim->allocation) continue;
    for (const ResourceClaim::Result& result : claim->allocation->results) {
      if (result.admin_access) continue;
      auto& holders = holders_[result.device];
      claim == after ? holders.push_back({claim, &result})
                     : void(holders.erase(std::ranges::find(holders, &result,
                                                            &Holder::result)));
      if (holders.empty()) holders_.erase(result.device);
      if (const auto pool =
              pools_.find({result.device.driver, result.device.pool});
          pool != pools_.end())
        AddOnce(&pool->second, touched);
    }
  }
  for (const Pool* pool : touched) Touch(*pool);
}

void DeviceTable::UpdateAll() {
  taint_rules_.clear();
  objects_.ForEach(Kind::kDeviceTaintRule, [&](const ObjectPtr& rule) {
    taint_rules_.push_back(static_cast<const DeviceTaintRule*>(rule.get()));
  });
  std::ranges::sort(taint_rules_, {}, &Object::name);
  for (const NodeId node : nodes_.all()) nodes_.Touch(node);
}

std::vector<DeviceTable::Reachable> DeviceTable::ReachableFrom(NodeId node) {
  const Symbol& name = nodes_[node].name;
  absl::InlinedVector<const Pool*, 4> pools;
  if (const auto own = local_.find(name); own != local_.end())
    pools.assign(own->second.begin(), own->second.end());
  for (const auto& [affinity, others] : remote_) {
    if (!Matching(affinity).Contains(node)) continue;
    for (const Pool* pool : others) AddOnce(pool, pools);
  }
  std::ranges::sort(pools, {}, [](const Pool* pool) {
    const ResourceSlice& first = *pool->current.front();
    return std::tuple(pool->needs_binding, !pool->affinities.empty(),
                      first.driver.view(), first.pool.view());
  });
  std::vector<Reachable> reachable;
  for (const Pool* pool : pools) {
    for (const ResourceSlice* slice : pool->current) {
      if (!slice->node.empty() && slice->node != name) continue;
      for (const Device& device : slice->devices) {
        if (device.node.empty() ? Matching(device.nodes).Contains(node)
                                : device.node == name)
          reachable.push_back({&device, slice, pool});
      }
    }
  }
  return reachable;
}

absl::Span<const DeviceTable::Holder> DeviceTable::HoldersOf(
    const DeviceId& device) const {
  const auto found = holders_.find(device);
  if (found == holders_.end()) return {};
  return found->second;
}

const Taint* DeviceTable::FindTaint(
    const Device& device, const std::vector<Toleration>& tolerations) const {
  const auto bars = [&](const Taint& taint) {
    return taint.KeepsPodsOff() && !Tolerates(tolerations, taint);
  };
  for (size_t i = 0; device.taints && i < device.taints->size(); ++i) {
    if (bars((*device.taints)[i])) return &(*device.taints)[i];
  }
  for (const DeviceTaintRule* rule : taint_rules_) {
    if (rule->Selects(device.id) && bars(rule->taint)) return &rule->taint;
  }
  return nullptr;
}

int64_t DeviceTable::CountFree(const DeviceClass& device_class, NodeId node) {
  return std::ranges::count_if(ReachableFrom(node), [&](const Reachable& each) {
    return HoldersOf(each.device->id).empty() &&
           std::ranges::all_of(
               device_class.selectors, [&](const Symbol& selector) {
                 return selectors_.Test(selector, each.device->traits) ==
                        DeviceSelectors::Match::kYes;
               });
  });
}

std::vector<const ResourceSlice*> DeviceTable::SlicesOf(
    const Symbol& node) const {
  std::vector<const ResourceSlice*> slices;
  if (const auto own = local_.find(node); own != local_.end()) {
    for (const Pool* pool : own->second)
      slices.insert(slices.end(), pool->current.begin(), pool->current.end());
  }
  return slices;
}

const DeviceTable::Verdicts& DeviceTable::Judge(
    const Needs& needs, const NodeSet& nodes,
    absl::FunctionRef<void(NodeId, Verdicts&)> judge) {
  Answer& answer = answers_.Find(
      kMaxAnswers, [&](const Answer& each) { return each.needs == needs; },
      [&] {
        return Answer{needs, nodes_.version()};
      });
  answer.known -=
      nodes_.ChangedSince(std::exchange(answer.version, nodes_.version()));
  const NodeSet stale = nodes - answer.known;
  for (NodeSet* set : {&answer.verdicts.fit, &answer.verdicts.unjudged,
                       &answer.verdicts.failing})
    *set -= stale;
  for (const NodeId node : stale) {
    if (is_spent_()) break;
    judge(node, answer.verdicts);
    answer.known.Insert(node);
  }
  return answer.verdicts;
}

}  // namespace lodestone
