#include "index/object_store.h"

#include "model/other_objects.h"

namespace lodestone {

ObjectPtr ObjectStore::Put(ObjectPtr object) {
  const Kind kind = object->kind;
  const auto entry = entries_[kind].find(Key{object->ns, object->name});
  if (entry == entries_[kind].end()) {
    entries_[kind].insert(Entry{std::move(object), epochs_[kind]});
    return nullptr;
  }
  entry->epoch = epochs_[kind];
  return std::exchange(entry->object, std::move(object));
}

ObjectPtr ObjectStore::Take(const Object& object) {
  const auto entry = entries_[object.kind].extract(Key{object.ns, object.name});
  return entry.empty() ? nullptr : entry.value().object;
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
  for (const KindInfo& info : kKinds) count += Count(info.kind);
  std::vector<ObjectPtr> all;
  all.reserve(count);
  for (const KindInfo& info : kKinds) {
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
