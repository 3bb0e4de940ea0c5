#include "extender/steering.h"

#include <glog/logging.h>

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "engine/ledger.h"
#include "engine/transaction.h"
#include "glog/logging.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {
namespace {

constexpr int kMaxPassedOver = 4;
constexpr absl::Duration kLongestBackoff = absl::Minutes(5);

}  // namespace

absl::Status HoldAndAnswer(Step& step, Record& record, Phase phase, NodeId node,
                           absl::string_view why) {
  step.Hold(record, phase, node);
  // The pod may still show the error of a Lodestone that ran before this one.
  const auto& pending = record.pod->pending;
  absl::Status error;
  do {
    error = TryAgain(why, " (attempt ", ++record.holds, ")");
  } while (pending &&
           absl::StrContains(pending->failure_message, error.message()));
  record.current.awaited_failure = std::string(error.message());
  VLOG(1) << "holding " << record.current.node.view() << " for "
          << record.pod->FullName() << ": " << why;
  return error;
}

absl::Status Steer(Step& step, Record& record, NodeId node,
                   absl::string_view why) {
  ++step.counters().steers;
  if (record.holds == 0) ++step.counters().steered_pods;
  return HoldAndAnswer(step, record, Phase::kSteered, node, why);
}

void NominateIfDue(Step& step, Record& record) {
  if (!record.current.awaited_failure ||
      step.now() < record.current.nominate_after)
    return;
  const PodPtr seen = step.engine().FindPod(RefOf(*record.pod));
  if (!seen || !seen->pending) return;
  const PendingStatus& status = *seen->pending;
  const bool vacant = status.nominated_node.empty() ||
                      (status.nominated_by_lodestone() &&
                       status.nominated_node != record.current.node);
  if (!vacant || !absl::StrContains(status.failure_message,
                                    *record.current.awaited_failure))
    return;

  // The version is a precondition, so a nomination made meanwhile is left
  // alone.
  record.current.nominate_after = step.now() + kRetryInterval;
  step.Patch(record,
             {.condition_type = std::string(kSteeredCondition),
              .reason = record.phase == Phase::kPreempting ? "Preempting"
                                                           : "OutsideSample",
              .message = record.current.node.str(),
              .nominated_node = record.current.node.str(),
              .resource_version = status.resource_version},
             [](Step& later, Record& again, const absl::Status& outcome) {
               if (absl::IsAborted(outcome))
                 again.current.nominate_after = later.now();
             });
}

void NoteIfPassedOver(Step& step, Record& record) {
  // If the scheduler had not seen the nomination, the node has had no chance.
  const auto& pending = record.pod->pending;
  if (!pending || pending->nominated_node != record.current.node) return;
  ++step.counters().steers_passed_over;
  ++record.backoff.passed_over;
  if (const auto node = step.nodes().Find(record.current.node.view())) {
    record.backoff.nodes.Insert(*node);
  }
}

bool MaySteer(const Record& record) {
  return record.backoff.passed_over < kMaxPassedOver;
}

void BackOff(const Step& step, Record& record, const NodeSet& nodes) {
  Record::Backoff& backoff = record.backoff;
  backoff.nodes |= nodes;
  if (backoff.until != kNever ||
      (backoff.nodes.empty() && backoff.passed_over == 0)) {
    return;
  }
  backoff.span = std::min(4 * backoff.span, kLongestBackoff);
  backoff.until = step.now() + backoff.span;
}

void EndBackoffIfDue(const Step& step, Record& record) {
  if (step.now() >= record.backoff.until)
    record.backoff = {.span = record.backoff.span};
}

}  // namespace lodestone
