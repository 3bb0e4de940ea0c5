#include "shadow/shadow.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "glog/logging.h"
#include "index/index.h"
#include "model/kind.h"
#include "model/pod.h"

namespace lodestone {
namespace {

// Its first mark, and each preemption.
bool IsNewRefusal(const PendingStatus& before, const PendingStatus& after) {
  return after.failure_reason == "Unschedulable" &&
         (before.failure_reason != after.failure_reason ||
          (!after.nominated_node.empty() &&
           after.nominated_node != before.nominated_node));
}

bool AreOfOneWorkload(const Pod& a, const Pod& b) {
  return a.ns == b.ns && !a.spec->owner_name.empty() &&
         a.spec->owner_name == b.spec->owner_name;
}

}  // namespace

Shadow::Shadow(Engine& engine, Watches watches)
    : engine_(engine),
      options_(engine.options()),
      watches_(std::move(watches)),
      arrivals_(engine) {
  options_.assumes_gangs = true;
  options_.scheduler_names.clear();
}

Moment Shadow::MomentOf(Transaction& transaction) const {
  const Decider decide = transaction.decider();
  return {
      {decide.index, decide.demands, options_, decide.now}, history_, later_};
}

void Shadow::Step(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    // It is read first, so that `later_` has all that it vouches for.
    caught_up_to_ = watches_.caught_up_to();
    arrivals_.MoveTo(later_);
    if (later_.empty()) return;
    const Uptime came_at = later_.front().at.uptime;
    const absl::Duration overdue =
        engine_.options().clock().uptime - came_at - kDelay;
    const bool is_behind =
        later_.size() >= Arrivals::kCapacity || overdue > kMaxBacklog;
    if (was_ready_ && !is_behind &&
        (overdue < absl::ZeroDuration() ||
         (is_waiting_ && overdue < kCatchUpPatience &&
          caught_up_to_ < came_at)))
      return;
    const Arrival arrival = std::move(later_.front());
    later_.pop_front();
    is_waiting_ = !Apply(arrival, is_behind);
    if (is_waiting_) return later_.push_front(arrival);
    if (!was_ready_ && !arrival.object) JudgeListedPods();
  }
}

bool Shadow::Apply(const Arrival& arrival, bool is_behind) {
  using enum Arrival::Type;
  if (arrival.type == kBeginList) {
    engine_.BeginList(arrival.kind);
    history_.BeginList(arrival.kind);
  }
  if (arrival.type == kEndList) engine_.EndList(arrival.kind);
  if (arrival.type == kUnlisted) engine_.Unlisted(arrival.kind);
  return engine_.Transact([&](Transaction& transaction) {
    if (arrival.type == kEndList || arrival.type == kUnlisted)
      history_.EndList(arrival.kind, arrival.at.uptime, transaction.index());
    if (!arrival.object) return true;
    if (arrival.type == kUpsert && arrival.kind == Kind::kPod &&
        !Judge(arrival, is_behind, transaction))
      return false;
    const auto stored = [&] {
      return transaction.index().objects().Get(arrival.kind, arrival.object->ns,
                                               arrival.object->name);
    };
    const ObjectPtr before = stored();
    arrival.type == kUpsert ? transaction.Upsert(arrival.object)
                            : transaction.Erase(*arrival.object);
    history_.Add({before, stored()}, arrival.at);
    return true;
  });
}

bool Shadow::Judge(const Arrival& arrival, bool is_behind,
                   Transaction& transaction) {
  const PodPtr after = std::static_pointer_cast<const Pod>(arrival.object);
  const History::Wait* wait = history_.WaitOf(*after);
  if (!wait || wait->pod->uid != after->uid ||
      !engine_.options().Serves(*after->spec) ||
      (after->pending && !IsNewRefusal(*wait->pod->pending, *after->pending)))
    return true;
  const PodPtr& pod = after->pending ? after : wait->pod;
  const Moment moment = MomentOf(transaction);
  using Doubt = Comparison::Doubt;
  Comparison comparison =
      Comparison::NotJudged(is_behind ? Doubt::kSkipped : Doubt::kOrderOrLag);
  if (!is_behind && !history_.IsListing(Kind::kPod) && transaction.Ready().ok())
    comparison = after->pending ? CompareRefusal(moment, pod)
                                : CompareBinding(moment, pod, after->node_name);
  if (transaction.index().OutOfTime())
    comparison = Comparison::NotJudged(Doubt::kSkipped);

  if (comparison.result == Comparison::Result::kDisagreed &&
      caught_up_to_ < arrival.at.uptime) {
    if (!is_waiting_) {
      if (asked_at_ < arrival.at.uptime) {
        asked_at_ = transaction.now().uptime;
        watches_.catch_up();
      }
      return false;
    }
    comparison = Comparison::NotJudged(Doubt::kOrderOrLag);
  }
  Record(comparison, *pod, moment.decide);
  if (after->pending || history_.IsListing(Kind::kPod)) return true;
  const MutexLock lock(mutex_);
  report_.waits.Add(absl::ToDoubleSeconds(
      arrival.at.uptime - (wait->is_whole ? wait->seen_at : wait->created_at)));
  return true;
}

// Whether Lodestone has a place for the pods that were marked before it began.
void Shadow::JudgeListedPods() {
  was_ready_ = engine_.Ready().ok();
  if (!was_ready_) return;
  for (const auto& entry : history_.waits()) {
    const PodPtr& pod = entry.second.pod;
    if (!engine_.options().Serves(*pod->spec) ||
        !IsNewRefusal({}, *pod->pending))
      continue;
    engine_.Transact([&](Transaction& transaction) {
      const Moment moment = MomentOf(transaction);
      const Comparison comparison = CompareRefusal(moment, pod);
      const bool is_sure =
          comparison.result != Comparison::Result::kDisagreed &&
          !transaction.index().OutOfTime();
      Record(is_sure ? comparison
                     : Comparison::NotJudged(Comparison::Doubt::kOrderOrLag),
             *pod, moment.decide);
    });
  }
}

void Shadow::Record(const Comparison& comparison, const Pod& pod,
                    const Decider& decide) {
  const MutexLock lock(mutex_);
  report_.Add(comparison);
  if (comparison.result != Comparison::Result::kDisagreed) return;
  LOG(WARNING) << "disagreed: "
               << Printable(absl::StrCat(pod.FullName(), " ", comparison.text));
  size_t objects = 0;
  for (const auto& each : report_.kept) {
    if (AreOfOneWorkload(each->pod(), pod)) return;
    objects += each->object_count();
  }
  if (report_.kept.size() < kMaxKept && objects < kMaxKeptObjects)
    report_.kept.push_back(std::make_shared<Disagreement>(
        decide, pod, comparison.node, comparison.text));
}

ShadowReport Shadow::GetReport() const {
  const MutexLock lock(mutex_);
  return report_;
}

}  // namespace lodestone
