
#include "extender/extender.h"

#include <memory>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "engine/ledger.h"
#include "extender/filtering.h"
#include "extender/preempting.h"
#include "extender/record.h"
#include "extender/steering.h"
#include "extender/waking.h"
#include "index/time_budget.h"
#include "model/kind.h"
#include "model/pod.h"

namespace lodestone {
namespace {

// With kSearchInterval, it bounds the time that waiting pods take.
constexpr int kSearchesPerTick = 100;
// For this long after a slow call, each gets the shorter budget.
constexpr absl::Duration kHurryTime = absl::Seconds(2);
constexpr absl::Duration kHurriedCall = absl::Milliseconds(50);

// Whether a failure arose after filtering: in Reserve, Permit or PreBind, or in
// the call itself. Any other is an earlier attempt's, which the watch brought
// late. A wrong guess is safe: bind checks afresh, and a new filter releases.
// kube-scheduler tells this in no other way than by its message.
bool FailedAfterFiltering(const PendingStatus& status) {
  const std::string& message = status.failure_message;
  if (message.empty() || absl::StrContains(message, kErrorPrefix)) return false;
  if (absl::StartsWith(message, "0/")) return absl::StartsWith(message, "0/1 ");
  return status.failure_reason != "SchedulingGated" &&
         !absl::StartsWith(message, "no nodes available");
}

void ObserveUpdate(Step& step, Record& record, const Pod& before,
                   const PodPtr& after) {
  const PodPtr asked = record.pod;
  if (!LooksAlike(before, *after) && !LooksAlike(*asked, *after))
    record.pod = after;

  const auto is_news = [&](const Pod& pod) {
    return !pod.pending ||
           pod.pending->failure_message != after->pending->failure_message;
  };
  const Reservation* reservation = step.engine().FindReservation(RefOf(*after));
  if (reservation && reservation->phase == Reservation::Phase::kReserved &&
      is_news(before) && is_news(*asked) &&
      FailedAfterFiltering(*after->pending)) {
    step.Release(record);
  }
}

// Makes the moves that time calls for, for a pod that holds a node.
void ReviewHold(Step& step, Record& record) {
  // Well above the scheduler's longest backoff, with time for a queue ahead.
  constexpr absl::Duration kHoldTimeout = absl::Minutes(1);
  const Phase was = record.phase;
  if (!step.engine().FindReservation(RefOf(*record.pod)) ||
      (was == Phase::kSteered &&
       step.now() - record.current.since >= kHoldTimeout)) {
    return step.Release(record);
  }
  ReviewPreemption(step, record);

  if (record.phase == was) {
    NominateIfDue(step, record);
  } else {
    // The scheduler may have seen the last victim go before the watch did.
    Wake(step, record);
  }
}

}  // namespace

Extender::Extender(Engine& engine, const ExtenderOptions& options)
    : engine_(engine), is_shadow_(options.shadow), state_(options) {
  engine_.AddObserver(*this);
}

Extender::~Extender() { engine_.RemoveObserver(*this); }

template <typename Verb>
auto Extender::Run(size_t nodes, Verb verb) {
  return engine_.Transact(
      [&](Transaction& transaction) -> std::invoke_result_t<Verb, Step&> {
        if (is_shadow_) {
          return absl::FailedPreconditionError(absl::StrCat(
              kErrorPrefix, "--shadow only watches, and answers no scheduler"));
        }
        if (nodes > kMaxNodes) {
          return Invalid(kErrorPrefix, "the call names ", nodes,
                         " nodes; the limit is ", kMaxNodes);
        }
        RETURN_IF_ERROR(Prefixed(transaction.Ready()));
        // kube-scheduler asks about one pod at a time, so slow calls in a row
        // would add up.
        const absl::Duration limit = transaction.now().uptime < hurries_until_
                                         ? kHurriedCall
                                         : kLongestTransaction;
        const TimeBudget budget(transaction.decider().index,
                                [&] { return transaction.Elapsed() >= limit; });
        Step step(transaction, state_);
        auto answer = verb(step);
        if (transaction.Elapsed() >= kLongestTransaction / 2)
          hurries_until_ = transaction.now().uptime + kHurryTime;
        return answer;
      });
}

absl::StatusOr<FilterResult> Extender::Filter(const PodPtr& pod, Offer offer) {
  return Run(offer.size(),
             [&](Step& step) { return FilterOffer(step, pod, offer); });
}

absl::StatusOr<std::vector<int>> Extender::Prioritize(const PodPtr& pod,
                                                      Offer offer) {
  return Run(offer.size(), [&](Step& step) -> absl::StatusOr<std::vector<int>> {
    return RankOffer(step, *pod, offer);
  });
}

void Extender::Bind(const PodRef& pod, const std::string& node,
                    const Cluster::Done& done) {
  const absl::Status started = Run(1, [&](Step& step) {
    Record* record = step.Find(pod);
    const PodPtr known = record ? record->pod : step.engine().FindPod(pod);
    if (!known) {
      return absl::NotFoundError(absl::StrCat(
          kErrorPrefix, "no pod ", pod.ns, "/", pod.name, " with UID ",
          Quoted(pod.uid), " is in the snapshot or has been filtered"));
    }
    if (record) step.Move(*record, Phase::kAsked);
    step.engine().Bind(*known, node, [done](const absl::Status& outcome) {
      done(Prefixed(outcome));
    });
    return absl::OkStatus();
  });
  if (!started.ok()) done(started);
}

absl::StatusOr<std::vector<Victims>> Extender::Preempt(
    const PodPtr& pod, std::vector<Victims> candidates) {
  if (!engine_.options().Serves(*pod->spec)) {
    RETURN_IF_ERROR(Ready());
    return candidates;
  }
  // Repeats would multiply the work that is done under the lock.
  for (Victims& candidate : candidates) {
    absl::flat_hash_set<std::string> seen;
    std::erase_if(candidate.uids, [&](const std::string& uid) {
      return !seen.insert(uid).second;
    });
  }
  return Run(candidates.size(),
             [&](Step& step) -> absl::StatusOr<std::vector<Victims>> {
               return ReviewCandidates(step, pod, candidates);
             });
}

Stats Extender::GetStats() {
  return engine_.Transact([&](Transaction& transaction) {
    return Step(transaction, state_).GetStats();
  });
}

void Extender::Tick() {
  engine_.Transact([&](Transaction& transaction) {
    Step step(transaction, state_);
    step.CloseExpired();
    for (Record* record : step.Holding()) ReviewHold(step, *record);
  });
  // A transaction for each, so that the scheduler's calls get in between.
  for (int i = 0; i < kSearchesPerTick; ++i) {
    const auto search = [](Step& step) -> absl::StatusOr<bool> {
      return WakeNextIfThereIsRoom(step);
    };
    if (!Run(0, search).value_or(false)) break;
  }
}

void Extender::OnChange(Transaction& transaction, const Index::Change& change) {
  Step step(transaction, state_);
  const Kind kind = change.latest().kind;
  if (kind == Kind::kNode && !change.after) step.ForgetMissingNodes();
  if (kind != Kind::kPod) return;

  const auto* before = static_cast<const Pod*>(change.before.get());
  const PodPtr after = std::static_pointer_cast<const Pod>(change.after);
  if (before && (!after || after->uid != before->uid)) {
    if (Record* ended = step.Find(RefOf(*before))) step.Close(*ended);
    before = nullptr;
  }
  Record* record = after ? step.Find(RefOf(*after)) : nullptr;
  if (!record) return;
  if (!after->pending) return step.Close(*record);
  if (before) ObserveUpdate(step, *record, *before, after);
  NominateIfDue(step, *record);
}

}  // namespace lodestone
