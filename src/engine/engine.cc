
#include "engine/engine.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/deadlines.h"
#include "engine/ledger.h"
#include "glog/logging.h"
#include "model/features.h"

namespace lodestone {

void Engine::AddObserver(Observer& observer) {
  const MutexLock lock(mutex_);
  state_.observers.push_back(&observer);
}

void Engine::RemoveObserver(Observer& observer) {
  const MutexLock lock(mutex_);
  std::erase(state_.observers, &observer);
}

absl::Status Engine::Ready() {
  return Transact([](Transaction& transaction) { return transaction.Ready(); });
}

EngineStats Engine::GetStats() {
  return Transact(
      [](Transaction& transaction) { return transaction.GetStats(); });
}

void Engine::Tick() {
  Transact([](Transaction& transaction) {
    Deadlines<Reservation>& deadlines = transaction.state_.ledger.deadlines();
    while (Reservation* due = deadlines.PopDue(transaction.now().uptime))
      transaction.Review(*due);
  });
  const MutexLock lock(mutex_);
  UpdateUnlisted();
}

void Engine::SetVersion(const Version& version) {
  const Features features(version, options_.features);
  const MutexLock lock(mutex_);
  const std::string note = features.VersionNote();
  LOG_IF(WARNING,
         !note.empty() && note != state_.index.features().VersionNote())
      << note;
  state_.index.SetFeatures(features);
  state_.ledger.NoteChange();
}

void Engine::BeginList(Kind kind) {
  const MutexLock lock(mutex_);
  state_.index.BeginEpoch(kind);
  state_.freshness.BeginList(kind, options_.clock().uptime);
}

void Engine::EndList(Kind kind) {
  const std::vector<ObjectPtr> gone = Transact([&](Transaction& transaction) {
    return transaction.index().objects().NotPutThisEpoch(kind);
  });
  for (const ObjectPtr& object : gone) Erase(*object);
  const MutexLock lock(mutex_);
  state_.freshness.EndList(kind);
  UpdateUnlisted();
}

void Engine::Upsert(ObjectPtr object) {
  Transact(
      [&](Transaction& transaction) { transaction.Upsert(std::move(object)); });
}

void Engine::Erase(const Object& object) {
  Transact([&](Transaction& transaction) { transaction.Erase(object); });
}

void Engine::Heard(Kind kind) {
  const MutexLock lock(mutex_);
  state_.freshness.Heard(kind, options_.clock().uptime);
}

void Engine::Skipped(Kind kind) {
  const MutexLock lock(mutex_);
  state_.freshness.Skipped(kind);
}

void Engine::Unlisted(Kind kind) {
  const MutexLock lock(mutex_);
  state_.freshness.Failed(kind);
  UpdateUnlisted();
}

void Engine::SetUnlisted(const KindSet& kinds) {
  const MutexLock lock(mutex_);
  state_.index.SetUnlisted(kinds);
}

void Engine::UpdateUnlisted() {
  if (!cluster_) return;
  const KindSet unlisted = state_.freshness.Unlisted(options_.clock().uptime,
                                                     options_.max_staleness);
  if (unlisted == state_.index.objects().unlisted()) return;
  state_.index.SetUnlisted(unlisted);
  state_.ledger.NoteChange();
}

bool Engine::HasListedSince(Uptime time) {
  const MutexLock lock(mutex_);
  const Freshness& freshness = state_.freshness;
  return std::ranges::all_of(kKinds, [&](const KindInfo& info) {
    const Freshness::Watch& watch = freshness[info.kind];
    return watch.failed ||
           (!watch.listing && watch.lists > 0 && watch.list_began_at >= time);
  });
}

}  // namespace lodestone
