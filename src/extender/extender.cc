#include "extender/extender.h"

#include <utility>

#include "base/status_macros.h"
#include "extender/binding.h"
#include "extender/context.h"
#include "extender/filtering.h"
#include "extender/freshness.h"
#include "extender/preempting.h"
#include "extender/steering.h"
#include "extender/upkeep.h"
#include "extender/waking.h"

namespace lodestone {

struct Extender::State : Context {
  using Context::Context;

  absl::Status Ready() const {
    if (!cluster) return absl::OkStatus();
    const absl::Status fresh = freshness.Check(now, options.max_staleness);
    return fresh.ok() ? fresh : TryAgain(fresh.message());
  }

  Freshness freshness;
};

Extender::Extender(ExtenderOptions options, Cluster* cluster)
    : state_(std::make_unique<State>(std::move(options), cluster)) {}

Extender::~Extender() = default;

const ExtenderOptions& Extender::options() const { return state_->options; }

absl::Status Extender::Ready() const {
  const Turn turn(*state_);
  return state_->Ready();
}

absl::StatusOr<FilterResult> Extender::Filter(const PodPtr& pod, Offer offer) {
  const Turn turn(*state_);
  RETURN_IF_ERROR(state_->Ready());
  return FilterOffer(*state_, pod, offer);
}

absl::StatusOr<std::vector<int>> Extender::Prioritize(const PodPtr& pod,
                                                      Offer offer) {
  const Turn turn(*state_);
  RETURN_IF_ERROR(state_->Ready());
  return RankOffer(*state_, *pod, offer);
}

void Extender::Bind(const PodRef& pod, const std::string& node,
                    const Cluster::Done& done) {
  std::optional<absl::Status> outcome;
  {
    const Turn turn(*state_);
    outcome = state_->Ready();
    if (outcome->ok()) outcome = StartBind(*state_, pod, node, done);
  }
  if (outcome) done(*std::move(outcome));
}

absl::StatusOr<std::vector<Victims>> Extender::Preempt(
    const PodPtr& pod, std::vector<Victims> candidates) {
  const Turn turn(*state_);
  RETURN_IF_ERROR(state_->Ready());
  return ReviewCandidates(*state_, pod, std::move(candidates));
}

absl::Status Extender::Inspect(absl::FunctionRef<void(Index&)> inspect) {
  const Turn turn(*state_);
  RETURN_IF_ERROR(state_->Ready());
  inspect(state_->index);
  return absl::OkStatus();
}

Stats Extender::GetStats() const {
  const Turn turn(*state_);
  const Index& index = state_->index;
  const auto count = [&](auto... phases) {
    return (std::ssize(state_->ledger.In(phases)) + ...);
  };
  Stats stats{.counters = state_->counters,
              .open_reservations = count(Phase::kReserved, Phase::kBinding,
                                         Phase::kUnsettled, Phase::kBound),
              .open_nominations = count(Phase::kSteered, Phase::kPreempting),
              .waiting_pods = count(Phase::kRejected),
              .placed_pods = static_cast<int64_t>(index.counted_pods()),
              .selectors = static_cast<int64_t>(index.query_count()),
              .terms = static_cast<int64_t>(index.term_count()),
              .symbols = static_cast<int64_t>(Symbol::PoolSize())};
  for (const KindInfo& info : kKinds) {
    const Freshness::Watch& watch = state_->freshness[info.kind];
    stats.watches[info.kind] = {
        .objects = static_cast<int64_t>(index.objects().Count(info.kind)),
        .lists = watch.lists,
        .skipped = watch.skipped,
        .age = state_->cluster ? state_->now - watch.current_at
                               : absl::ZeroDuration()};
  }
  return stats;
}

void Extender::Tick() {
  std::vector<PodRef> due;
  {
    const Turn turn(*state_);
    KeepUp(*state_);
    if (state_->cluster && state_->Ready().ok()) due = DueForSearch(*state_);
  }
  // A turn for each, so that the scheduler's calls get in between.
  for (const PodRef& pod : due) {
    const Turn turn(*state_);
    WakeIfThereIsRoom(*state_, pod);
  }
}

void Extender::BeginList(Kind kind) {
  const Turn turn(*state_);
  state_->index.BeginEpoch(kind);
  state_->freshness.BeginList(kind, state_->now);
}

void Extender::EndList(Kind kind) {
  std::vector<ObjectPtr> gone;
  {
    const Turn turn(*state_);
    gone = state_->index.objects().NotPutThisEpoch(kind);
  }
  for (const ObjectPtr& object : gone) Erase(*object);
  const Turn turn(*state_);
  state_->freshness.EndList(kind);
}

void Extender::Upsert(ObjectPtr object) {
  const Turn turn(*state_);
  const Index::Change change = state_->index.Upsert(std::move(object));
  state_->ledger.Observe(change, state_->now);
  if (change.after && change.after->kind == Kind::kPod) {
    Record* record =
        state_->ledger.Find(static_cast<const Pod&>(*change.after));
    if (record) NominateIfDue(*state_, *record);
  }
}

void Extender::Erase(const Object& object) {
  const Turn turn(*state_);
  state_->ledger.Observe(state_->index.Erase(object), state_->now);
}

void Extender::Heard(Kind kind) {
  const Turn turn(*state_);
  state_->freshness.Heard(kind, state_->now);
}

void Extender::Skipped(Kind kind) {
  const Turn turn(*state_);
  state_->freshness.Skipped(kind);
}

}  // namespace lodestone
