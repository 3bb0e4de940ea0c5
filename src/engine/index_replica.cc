
#include "engine/index_replica.h"

#include <utility>

#include "base/status_macros.h"
#include "model/object.h"

namespace lodestone {

absl::Status IndexReplica::Ask(const std::stop_token& stop,
                               absl::FunctionRef<void(View&)> question) {
  const MutexLock lock(index_mutex_);
  if (stop.stop_requested()) return View::Cancelled();
  std::optional<Changes> changes;
  std::vector<ObjectPtr> everything;
  std::vector<Index::Assumed> assumed;
  std::vector<PodPtr> succeeded;
  KindSet unlisted;
  Features features;
  RETURN_IF_ERROR(engine_.Transact([&](Transaction& transaction) {
    RETURN_IF_ERROR(transaction.Ready());
    assumed = transaction.index().AssumedPods();
    succeeded = transaction.index().gangs().Succeeded();
    unlisted = transaction.index().objects().unlisted();
    features = transaction.index().features();
    changes = ExchangeChanges(Changes());
    if (!changes) everything = transaction.index().objects().All();
    return absl::OkStatus();
  }));

  Index& index = changes ? *index_ : index_.emplace();
  index.SetFeatures(features);
  for (ObjectPtr& object : everything) index.Upsert(std::move(object));
  for (const auto& [before, after] : std::move(changes).value_or(Changes())) {
    after ? index.Upsert(after) : index.Erase(*before);
  }

  index.BeginEpoch(Kind::kPod);
  for (const PodPtr& pod : succeeded) index.Upsert(pod);
  index.SetUnlisted(unlisted);
  View view(index, options_, stop);
  for (const auto& [pod, standing] : assumed) index.Assume(pod, standing);
  question(view);
  last_used_ = engine_.options().clock().uptime;
  return absl::OkStatus();
}

bool IndexReplica::FreeIfIdle() {
  const MutexLock lock(index_mutex_);
  if (!index_ || engine_.options().clock().uptime - last_used_ < kIdleTime)
    return false;
  ExchangeChanges(std::nullopt);
  index_.reset();
  return true;
}

void IndexReplica::OnChange(Transaction& transaction,
                            const Index::Change& change) {
  const MutexLock lock(changes_mutex_);
  if (!changes_) return;
  changes_->push_back(change);
  if (changes_->size() <= kMaxChanges) return;
  // Freeing so many objects would hold up decisions.
  transaction.Defer([dropped = std::exchange(changes_, std::nullopt)] {});
}

std::optional<IndexReplica::Changes> IndexReplica::ExchangeChanges(
    std::optional<Changes> next) {
  const MutexLock lock(changes_mutex_);
  return std::exchange(changes_, std::move(next));
}

}  // namespace lodestone
