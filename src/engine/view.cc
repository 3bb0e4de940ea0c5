
#include "engine/view.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/kind.h"

namespace lodestone {

View::View(Index& index, const EngineOptions& options, std::stop_token stop)
    : index_(index),
      options_(options),
      stop_(std::move(stop)),
      began_(options.clock()),
      budget_(index, [this] { return !CheckStopped().ok(); }),
      savepoint_(index) {
  std::vector<PodPtr> holds;
  for (const auto& [gang, members] : index.gangs().all()) {
    for (const Pod* pod : members.pending) {
      if (!pod->pending->held_node.empty() && !pod->terminating)
        holds.push_back(pod->On(pod->pending->held_node));
    }
  }
  for (const PodPtr& pod : holds) index.Assume(pod, Index::Standing::kHeld);
}

std::vector<PodPtr> View::Pods(
    absl::FunctionRef<bool(const Pod&)> wanted) const {
  std::vector<PodPtr> pods;
  index_.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    if (wanted(static_cast<const Pod&>(*object)))
      pods.push_back(std::static_pointer_cast<const Pod>(object));
  });
  std::ranges::sort(pods, [](const PodPtr& a, const PodPtr& b) {
    return a->ns == b->ns ? a->name < b->name : a->ns < b->ns;
  });
  return pods;
}

absl::Status View::CheckStopped() const {
  if (stop_.stop_requested()) return Cancelled();
  if (options_.clock().uptime - began_.uptime < kTimeLimit)
    return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("gave up after ", absl::FormatDuration(kTimeLimit),
                   "; ask about fewer pods at a time"));
}

}  // namespace lodestone
