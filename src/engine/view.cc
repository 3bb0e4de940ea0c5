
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
      savepoint_(index) {
  index_.StopCountingIf([this] { return !CheckStopped().ok(); });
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
