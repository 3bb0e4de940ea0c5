#include "model/evidence.h"

#include <utility>

#include "model/pod.h"

namespace lodestone {

SavedEvidence SavedEvidence::CopyOf(const Evidence& source, const Symbol& ns,
                                    absl::Span<const Kind> kinds) {
  SavedEvidence copy;
  copy.taken_at_ = source.taken_at();
  for (const Kind kind : kinds) {
    const auto found =
        source.Find(kind, InfoOf(kind).namespaced ? ns : Symbol(), "");
    copy.errors_[kind] = found.status();
    if (!found.ok()) continue;
    for (const ObjectPtr& object : *found) copy.Add(object);
  }
  return copy;
}

bool SavedEvidence::Takes(const Object& object) {
  return object.kind == Kind::kPod
             ? static_cast<const Pod&>(object).WasRefused()
             : InfoOf(object.kind).need == Need::kEvidence;
}

void SavedEvidence::Add(ObjectPtr object) {
  const std::string& name = object->kind == Kind::kEvent
                                ? static_cast<const Event&>(*object).about_name
                                : object->name;
  const std::pair key(object->ns.view(), absl::string_view(name));
  auto& objects = objects_[object->kind];
  objects.emplace(key, std::move(object));
}

absl::StatusOr<std::vector<ObjectPtr>> SavedEvidence::Find(
    Kind kind, const Symbol& ns, absl::string_view name) const {
  if (!errors_[kind].ok()) return errors_[kind];
  std::vector<ObjectPtr> found;
  const auto& objects = objects_[kind];
  for (auto entry = objects.lower_bound({ns.view(), name});
       entry != objects.end(); ++entry) {
    const bool named = name.empty() || entry->first.second == name;
    if (!ns.empty() && (ns != entry->first.first || !named)) break;
    if (named) found.push_back(entry->second);
  }
  return found;
}

}  // namespace lodestone
