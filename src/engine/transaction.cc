
#include "engine/transaction.h"

#include <algorithm>
#include <memory>

#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "model/kind.h"

namespace lodestone {
namespace {

// The watch brings a new pod sooner than this, unless it has come and gone.
constexpr absl::Duration kNewPodPatience = absl::Seconds(2);

}  // namespace

Transaction::Transaction(Engine& engine, State& state, Deferred& deferred)
    : engine_(engine),
      state_(state),
      deferred_(deferred),
      now_(engine.options().clock()),
      budget_(state.index, [this] { return Elapsed() >= kLongestTransaction; }),
      cluster_(engine.cluster_ ? engine.cluster_ : &memory_) {}

const EngineOptions& Transaction::options() const { return engine_.options(); }

absl::Status Transaction::Ready() const {
  return engine_.cluster_
             ? state_.freshness.Check(now_.uptime, options().max_staleness)
             : absl::OkStatus();
}

EngineStats Transaction::GetStats() const {
  EngineStats stats{state_.counters};
  stats.open_nominations = std::ssize(index().held());
  stats.open_reservations = std::ssize(state_.ledger) - stats.open_nominations;
  stats.placed_pods = static_cast<int64_t>(index().counted_pods());
  stats.selectors = static_cast<int64_t>(index().query_count());
  stats.terms = std::ssize(index().terms());
  stats.symbols = static_cast<int64_t>(Symbol::PoolSize());
  for (const KindInfo& info : kKinds) {
    const Freshness::Watch& watch = state_.freshness[info.kind];
    stats.watches[info.kind] = {
        .objects = static_cast<int64_t>(index().objects().Count(info.kind)),
        .lists = watch.lists,
        .skipped = watch.skipped,
        .age = engine_.cluster_ ? now_.uptime - watch.current_at
                                : absl::ZeroDuration(),
        .unlisted = index().objects().IsUnlisted(info.kind)};
  }
  return stats;
}

PodPtr Transaction::FindPod(const PodRef& pod) const {
  const ObjectPtr& known =
      index().objects().Get(Kind::kPod, Symbol(pod.ns), pod.name);
  return known && SameUid(known->uid, pod.uid)
             ? std::static_pointer_cast<const Pod>(known)
             : nullptr;
}

void Transaction::Upsert(ObjectPtr object) {
  // The index reports no change for a pod that it has never held.
  if (object->kind == Kind::kPod && static_cast<const Pod&>(*object).succeeded)
    state_.ledger.NoteChange();
  if (object->kind == Kind::kResourceClaim)
    object = WithPendingAllocation(std::move(object));
  Publish(state_.index.Upsert(std::move(object)));
}

void Transaction::Publish(const Index::Change& change) {
  if (change.before == change.after) return;
  state_.ledger.Observe(change, now_);
  for (Observer* observer : state_.observers) observer->OnChange(*this, change);
}

void Transaction::Hold(const Pod& pod, NodeId node) {
  SetDeadline(
      state_.ledger.Put(pod, index().nodes()[node].name, Phase::kHeld, now_),
      kNewPodPatience);
}

void Transaction::HoldFor(const Pod& pod, NodeId node, absl::Duration time) {
  Reservation& hold =
      state_.ledger.Put(pod, index().nodes()[node].name, Phase::kHeld, now_);
  hold.lapses = true;
  state_.ledger.deadlines().Set(&hold, now_.uptime + time);
}

void Transaction::Reserve(const Pod& pod, NodeId node) {
  const Reservation* known = state_.ledger.Find(pod);
  if (!known || known->phase != Phase::kReserved ||
      known->node() != index().nodes()[node].name)
    ++state_.counters.reservations;
  SetDeadline(state_.ledger.Put(pod, index().nodes()[node].name,
                                Phase::kReserved, now_),
              kNewPodPatience);
}

void Transaction::Release(const Pod& pod) {
  if (Reservation* reservation = state_.ledger.Find(pod))
    state_.ledger.Release(*reservation, now_);
}

void Transaction::SetDeadline(Reservation& reservation,
                              absl::Duration patience) {
  Uptime due = reservation.phase == Phase::kReserved
                   ? reservation.since + options().reservation_timeout
                   : kNever;
  if (IsUnwatched(reservation)) due = std::min(due, now_.uptime + patience);
  state_.ledger.deadlines().Set(&reservation, due);
}

bool Transaction::IsUnwatched(const Reservation& reservation) const {
  const Pod& pod = *reservation.pod;
  const Pod* known = index().FindPod(pod.ns, pod.name);
  return !known || !SameUid(known->uid, pod.uid);
}

void Transaction::Review(Reservation& reservation) {
  if (reservation.lapses) return state_.ledger.Release(reservation, now_);
  if (reservation.phase == Phase::kReserved &&
      now_.uptime - reservation.since >= options().reservation_timeout) {
    ++state_.counters.reservations_expired;
    return state_.ledger.Release(reservation, now_);
  }
  if (reservation.phase > Phase::kReserved) return Settle(reservation);
  SetDeadline(reservation, kWatchPatience);
  if (IsUnwatched(reservation)) ReleaseIfGone(reservation);
}

void Transaction::ReleaseIfGone(const Reservation& reservation) {
  const PodRef pod = RefOf(*reservation.pod);
  cluster_->GetPod(
      pod, engine_.Later([pod](Transaction& later,
                               const absl::StatusOr<PodPtr>& read) {
        const bool gone =
            read.ok() ? !SameUid((*read)->uid, pod.uid) || (*read)->finished
                      : absl::IsNotFound(read.status());
        Reservation* stale = later.state_.ledger.Find(pod);
        if (gone && stale && stale->phase <= Phase::kReserved)
          later.state_.ledger.Release(*stale, later.now_);
      }));
}

}  // namespace lodestone
