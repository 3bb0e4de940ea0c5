#include "index/object_store.h"

#include <optional>

#include "model/devices.h"
#include "model/other_objects.h"
#include "model/storage.h"

namespace lodestone {

std::optional<Symbol> GroupOf(const Object& object) {
  switch (object.kind) {
    case Kind::kPersistentVolume: {
      const auto& volume = static_cast<const Volume&>(object);
      return volume.claim_ref ? volume.claim_ref->name
                              : volume.shape.storage_class;
    }
    case Kind::kCsiStorageCapacity:
      return static_cast<const StorageCapacity&>(object).storage_class;
    case Kind::kVolumeAttachment:
      return static_cast<const VolumeAttachment&>(object).node;
    case Kind::kDeviceClass:
      return static_cast<const DeviceClass&>(object).extended_resource;
    case Kind::kLimitRange:
    case Kind::kResourceQuota:
    case Kind::kHorizontalPodAutoscaler:
    case Kind::kReplicaSet:
      return object.ns;
    default:
      return std::nullopt;
  }
}

void ObjectStore::Regroup(const Object* before, const Object* after) {
  if (const auto group = before ? GroupOf(*before) : std::nullopt) {
    const auto members = groups_[before->kind].find(*group);
    members->second.erase(before);
    if (members->second.empty()) groups_[before->kind].erase(members);
  }
  if (const auto group = after ? GroupOf(*after) : std::nullopt)
    groups_[after->kind][*group].insert(after);
}

void ObjectStore::ForEachInGroup(
    Kind kind, const Symbol& group,
    absl::FunctionRef<void(const Object&)> visit) const {
  const auto found = groups_[kind].find(group);
  if (found == groups_[kind].end()) return;
  for (const Object* object : found->second) visit(*object);
}

size_t ObjectStore::CountInGroup(Kind kind, const Symbol& group) const {
  const auto found = groups_[kind].find(group);
  return found == groups_[kind].end() ? 0 : found->second.size();
}

ObjectPtr ObjectStore::Put(ObjectPtr object) {
  const Kind kind = object->kind;
  const auto entry = entries_[kind].find(Key{object->ns, object->name});
  if (entry == entries_[kind].end()) {
    Regroup(nullptr, object.get());
    entries_[kind].insert(Entry{std::move(object), epochs_[kind]});
    return nullptr;
  }
  entry->epoch = epochs_[kind];
  Regroup(entry->object.get(), object.get());
  return std::exchange(entry->object, std::move(object));
}

ObjectPtr ObjectStore::Take(const Object& object) {
  const auto entry = entries_[object.kind].extract(Key{object.ns, object.name});
  if (entry.empty()) return nullptr;
  Regroup(entry.value().object.get(), nullptr);
  return entry.value().object;
}

const ObjectPtr& ObjectStore::Get(Kind kind, const Symbol& ns,
                                  absl::string_view name) const {
  static const ObjectPtr& none = *new ObjectPtr;
  const auto entry = entries_[kind].find(Key{ns, name});
  return entry == entries_[kind].end() ? none : entry->object;
}

const Labels& ObjectStore::NamespaceLabels(const Symbol& ns) const {
  static const Labels& none = *new Labels;
  const auto* found = Find<Namespace>(Kind::kNamespace, Symbol(), ns.view());
  return found ? found->labels : none;
}

bool ObjectStore::Selects(const PodSelector& selector, const Pod& pod) const {
  // Most selectors only list namespaces, and can do without the look-up.
  if (selector.namespace_selector.requirements.empty()) {
    return selector.Matches(pod, Labels());
  }
  return selector.Matches(pod, NamespaceLabels(pod.ns));
}

std::vector<ObjectPtr> ObjectStore::All() const {
  size_t count = 0;
  for (const KindInfo& info : kIndexedKinds) count += Count(info.kind);
  std::vector<ObjectPtr> all;
  all.reserve(count);
  for (const KindInfo& info : kIndexedKinds) {
    for (const Entry& entry : entries_[info.kind]) all.push_back(entry.object);
  }
  return all;
}

void ObjectStore::ForEach(
    Kind kind, absl::FunctionRef<void(const ObjectPtr&)> visit) const {
  for (const Entry& entry : entries_[kind]) visit(entry.object);
}

std::vector<ObjectPtr> ObjectStore::NotPutThisEpoch(Kind kind) const {
  std::vector<ObjectPtr> stale;
  for (const Entry& entry : entries_[kind]) {
    if (entry.epoch != epochs_[kind]) stale.push_back(entry.object);
  }
  return stale;
}

}  // namespace lodestone
