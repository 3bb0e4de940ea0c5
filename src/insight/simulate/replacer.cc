#include "insight/simulate/replacer.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "insight/audit/violations.h"
#include "insight/explain/scale_up.h"
#include "insight/gangs.h"
#include "rules/framework/first_reasons.h"
#include "workloads/quotas.h"
#include "workloads/replacements.h"

namespace lodestone {
namespace {

std::string NeverCreated(const absl::Status& refusal) {
  return absl::StrCat("it is never created: ", refusal.message());
}

}  // namespace

Replacer::Eviction& Replacer::Report(const PodPtr& pod,
                                     absl::string_view cause) {
  Eviction& eviction = *response_.add_evictions();
  eviction.set_pod(pod->FullName());
  eviction.set_subject(WorkloadOf(*pod));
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
  eviction.set_is_expendable(cause == kPreemption && pod->spec->priority < 0);
  if (eviction.is_expendable())
    caveats_.NoteAbout(WorkloadOf(*pod),
                       "pods of a negative priority are there to be preempted, "
                       "so that fails nothing");
  RefundQuotas(view_.index(), *pod);
  if (!eviction.replaced()) return;
  const Replacement replacement = view_.replacements().For(*pod);
  if (!replacement.assumption.empty())
    caveats_.NoteAbout(WorkloadOf(*pod), replacement.assumption);
  const Symbol& named = replacement.pod->node_name;
  const std::optional<NodeId> node = view_.nodes().Find(named.view());
  if (!replacement.refusal.ok()) {
    eviction.set_why_not(NeverCreated(replacement.refusal));
  } else if (!named.empty() &&
             (!node || view_.nodes().unschedulable().Contains(*node) ||
              (cause == kOutage && named == pod->node_name))) {
    eviction.set_why_not(
        absl::StrCat("the template's spec.nodeName ties it to ", named.view()));
  } else {
    waiting_.push_back({replacement.pod, eviction.mutable_new_node_name(),
                        eviction.mutable_why_not(), replacement.lenient, false,
                        &eviction});
    const int id = static_cast<int>(waiting_.size()) - 1;
    if (replacement.lenient) doubtful_.push_back(id);
    Create(id);
  }
}

void Replacer::AddPending(const PodPtr& pod) {
  v1::SimulateResponse::PendingPod& entry = *response_.add_pending();
  entry.set_pod(pod->FullName());
  backlog_.Add(view_, {static_cast<int>(waiting_.size()), pod});
  waiting_.push_back({pod, entry.mutable_node_name(), entry.mutable_why_not()});
}

void Replacer::Create(int id) {
  const Waiting& waiting = waiting_[id];
  const absl::Status charged = ChargeQuotas(view_.index(), *waiting.pod);
  *waiting.why_not = charged.ok() ? "" : NeverCreated(charged);
  charged.ok() ? backlog_.Add(view_, {id, waiting.pod})
               : over_quota_.push_back(id);
}

void Replacer::PlaceLatest() { Schedule({.untried_only = true}); }

void Replacer::PlaceAll() {
  // Without a rule that relaxes, waiting would only repeat the last try.
  const auto may_relax = [](const Pod& pod) {
    return static_cast<bool>(pod.spec->own_rules);
  };
  // A pod may have been waiting for a later one to leave, or to come.
  do {
    for (const int id : std::exchange(over_quota_, {})) Create(id);
    PlaceLatest();
  } while (Schedule({}) ||
           (backlog_.Any(view_, may_relax) &&
            Schedule({.fallback = Fallback::kPreemptionOrWaiting})) ||
           (supply_ && Schedule({.add_nodes = [&](const Pod& pod) {
              return supply_->AddFor(pod);
            }})));
}

void Replacer::TurnLenient() {
  const auto turn = [](Waiting& waiting) {
    if (!waiting.lenient) return;
    waiting.pod = std::exchange(waiting.lenient, nullptr);
    waiting.is_lenient = true;
  };
  for (const int id : over_quota_) turn(waiting_[id]);
  for (const int id : backlog_.TakeAll()) {
    Waiting& waiting = waiting_[id];
    if (!waiting.lenient) {
      backlog_.Add(view_, {.id = id, .pod = waiting.pod, .tried = true});
      continue;
    }
    RefundQuotas(view_.index(), *waiting.pod);
    turn(waiting);
    Create(id);
  }
}

bool Replacer::ExplainLeftOver(const Pod& pod, std::string& why_not) {
  const std::optional<GangVerdict> gang =
      JudgeGang(view_, pod, Fallback::kNone);
  why_not = gang ? gang->text
                 : CountByCause(view_.Decide(pod).Explain(
                       CandidatesOf(view_, pod).rules, view_.nodes().all()));
  if (!supply_ || supply_->grows() || (gang && gang->is_incomplete))
    return true;
  const ScaleUp scale_up = ScaleUp::For(view_, *supply_, pod);
  if (!scale_up.sentence.empty())
    absl::StrAppend(&why_not, gang ? " " : ". ", scale_up.sentence);
  return scale_up.outcome != Outcome::kNotJudged;
}

void Replacer::Settle() {
  PlaceAll();
  while (std::ranges::any_of(std::exchange(doubtful_, {}), [&](int id) {
    return waiting_[id].lenient && waiting_[id].node_name->empty();
  })) {
    TurnLenient();
    PlaceAll();
  }
}

absl::Status Replacer::Run() {
  Settle();
  const Waiting* last = nullptr;
  bool is_judged = true;
  for (const int id : backlog_.TakeAll()) {
    RETURN_IF_ERROR(view_.CheckStopped());
    const Waiting& each = waiting_[id];
    const Pod& pod = *each.pod;
    if (last && FailsAlike(view_, *last->pod, pod)) {
      *each.why_not = *last->why_not;
    } else {
      is_judged = ExplainLeftOver(pod, *each.why_not);
    }
    if (!is_judged && each.eviction && !each.eviction->is_expendable()) {
      each.eviction->set_not_judged(true);
      caveats_.NotJudged(
          "scale-up",
          absl::StrCat(
              "Whether an autoscaler adds nodes for the replacements of ",
              WorkloadOf(pod), "."));
    }
    if (each.eviction) left_over_[each.eviction] = each.pod;
    last = &each;
  }
  waiting_.clear();
  over_quota_.clear();
  return view_.CheckStopped();
}

bool Replacer::Schedule(const Backlog::Pass& pass) {
  return backlog_.Schedule(
      view_, pass,
      [&](const Backlog::Entry& entry, const Placement& placement) {
        Take(waiting_[entry.id], placement);
      });
}

void Replacer::Take(const Waiting& waiting, const Placement& placement) {
  const Pod& pod = *waiting.pod;
  Place(view_, pod, placement);
  *waiting.node_name = placement.node.str();
  caveats_.NotJudged(placement.unjudged);
  if (waiting.is_lenient)
    caveats_.NotJudged(
        "replacement-template",
        absl::StrCat(
            "Whether the replacements of ", WorkloadOf(pod),
            " fit. Its pods differ from its template, and it depends on why."));
  if (placement.wait > absl::ZeroDuration())
    caveats_.Note(absl::StrCat(
        pod.pending ? "A pending pod of " : "A replacement for a pod of ",
        WorkloadOf(pod), " waits ", absl::FormatDuration(placement.wait),
        ", until relaxAfter passes."));
  for (const PodPtr& victim : placement.victims) Add(victim, kPreemption);
}

}  // namespace lodestone
