#include "insight/simulate/replacer.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/moves/running_pod.h"
#include "insight/audit/violations.h"
#include "insight/gangs.h"
#include "rules/framework/first_reasons.h"

namespace lodestone {

Replacer::Eviction& Replacer::Report(const PodPtr& pod,
                                     absl::string_view cause) {
  Eviction& eviction = *response_.add_evictions();
  eviction.set_pod(pod->FullName());
  eviction.set_node_name(pod->node_name.str());
  eviction.set_cause(std::string(cause));
  evicted_.emplace_back(pod, &eviction);
  return eviction;
}

void Replacer::Add(const PodPtr& pod, absl::string_view cause,
                   int64_t after_seconds) {
  Eviction& eviction = Report(pod, cause);
  eviction.set_after_seconds(after_seconds);
  eviction.set_replaced(IsReplaced(*pod));
  if (!eviction.replaced()) return;
  untried_.push_back({ReplacementOf(*pod), eviction.mutable_new_node_name(),
                      eviction.mutable_why_not()});
  JoinGang(view_, untried_.back().pod);
}

void Replacer::AddPending(const Pod& pod) {
  v1::SimulateResponse::PendingPod& entry = *response_.add_pending();
  entry.set_pod(pod.FullName());
  untried_.push_back({pod, entry.mutable_node_name(), entry.mutable_why_not()});
}

void Replacer::PlaceLatest() {
  // The victims of a preemption come to the end of the list, and are tried too.
  PlaceSome(untried_, Resort::kPreemption);
  waiting_.splice(waiting_.end(), untried_);
}

absl::Status Replacer::Run() {
  // A pod that found no node may have been waiting for a later one.
  do {
    PlaceLatest();
  } while (PlaceSome(waiting_, Resort::kPreemption) ||
           PlaceSome(waiting_, Resort::kPreemptionOrWaiting) ||
           (add_nodes_ &&
            PlaceSome(waiting_, Resort::kPreemption, /*may_add_nodes=*/true)));
  const Waiting* last = nullptr;
  for (const Waiting& each : waiting_) {
    RETURN_IF_ERROR(view_.CheckStopped());
    if (last && FailsAlike(last->pod, each.pod)) {
      *each.why_not = *last->why_not;
    } else if (const auto gang = JudgeGang(view_, each.pod, Resort::kNothing)) {
      *each.why_not = gang->text;
    } else {
      *each.why_not = CountByCause(
          view_.Decide(each.pod).Check(AllRules(), view_.nodes().all()));
    }
    last = &each;
  }
  waiting_.clear();
  return view_.CheckStopped();
}

bool Replacer::PlaceSome(std::list<Waiting>& pods, Resort resort,
                         bool may_add_nodes) {
  bool progress = false;
  const Pod* failed = nullptr;
  for (auto entry = pods.begin();
       entry != pods.end() && view_.CheckStopped().ok();) {
    const Pod& pod = entry->pod;
    const auto find = [&] {
      return FindPlacement(view_, pod, Candidates::Whole(view_), resort);
    };
    // Without a rule that relaxes, waiting would only repeat the last try.
    const bool worth_trying =
        (resort == Resort::kPreemption || pod.spec->own_rules) &&
        !(failed && FailsAlike(*failed, pod));
    std::optional<Placement> placement = worth_trying ? find() : std::nullopt;
    if (!placement && worth_trying && may_add_nodes && add_nodes_(pod))
      placement = find();
    failed = placement ? nullptr : &pod;
    if (!placement) {
      ++entry;
      continue;
    }
    Take(*entry, *placement);
    entry = pods.erase(entry);
    progress = true;
  }
  return progress;
}

void Replacer::Take(const Waiting& waiting, const Placement& placement) {
  Place(view_, waiting.pod, placement);
  *waiting.node_name = placement.node.str();
  remarks_.NotJudged(placement.unjudged);
  if (placement.wait > absl::ZeroDuration())
    remarks_.Note(absl::StrCat(
        waiting.pod.pending ? "A pending pod of "
                            : "A replacement for a pod of ",
        WorkloadOf(waiting.pod), " waits ",
        absl::FormatDuration(placement.wait), ", until relaxAfter passes."));
  for (const PodPtr& victim : placement.victims) Add(victim, kPreemption);
}

}  // namespace lodestone
