#include "insight/sandbox.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "insight/scope.h"

namespace lodestone {

Sandbox::Sandbox(Extender& extender)
    : extender_(extender), now_(extender.options().clock()) {}

absl::Status Sandbox::Load(Reservations reservations) {
  PerKind<std::vector<ObjectPtr>> objects;
  std::vector<PodPtr> reserved;
  RETURN_IF_ERROR(extender_.Inspect([&](Index& live) {
    for (const KindInfo& info : kKinds) {
      std::vector<ObjectPtr>& list = objects[info.kind];
      list.reserve(live.objects().Count(info.kind));
      live.objects().ForEach(
          info.kind, [&](const ObjectPtr& object) { list.push_back(object); });
    }
    if (reservations == Reservations::kIgnore) return;
    for (const ObjectPtr& object : objects[Kind::kPod]) {
      const auto& pod = static_cast<const Pod&>(*object);
      const Pod* assumed = pod.pending ? live.FindAssumed(pod) : nullptr;
      if (assumed != nullptr) reserved.push_back(pod.On(assumed->node_name));
    }
  }));
  // Nodes' ids decide which pod an explanation names, so their order is fixed.
  std::ranges::sort(objects[Kind::kNode], {}, &Object::name);
  for (const KindInfo& info : kKinds) {
    for (ObjectPtr& object : objects[info.kind]) {
      index_.Upsert(std::move(object));
    }
  }
  for (PodPtr& pod : reserved) index_.Upsert(std::move(pod));
  return absl::OkStatus();
}

std::vector<PodPtr> Sandbox::Pods() const {
  std::vector<PodPtr> pods;
  pods.reserve(index_.objects().Count(Kind::kPod));
  index_.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    pods.push_back(std::static_pointer_cast<const Pod>(object));
  });
  std::ranges::sort(
      pods, [](const PodPtr& a, const PodPtr& b) { return ByName(*a, *b); });
  return pods;
}

absl::Status Sandbox::CheckTime() const {
  if (options().clock() - now_ < kTimeLimit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("gave up after ", absl::FormatDuration(kTimeLimit),
                   "; ask about fewer pods at a time"));
}

}  // namespace lodestone
