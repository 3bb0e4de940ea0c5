#include "extender/steering.h"

#include "absl/strings/match.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

constexpr int kMaxPassedOver = 4;
constexpr absl::Duration kLongestDoubt = absl::Minutes(5);

}  // namespace

absl::Status HoldAndAnswer(Context& context, Record& record, Phase phase,
                           NodeId node, absl::string_view why) {
  context.Move(record, phase, context.index.nodes()[node].name);
  // The pod may still show the error of a Lodestone that ran before this one.
  const auto& pending = record.pod->pending;
  absl::Status error;
  do {
    error = TryAgain(why, " (attempt ", ++record.holds, ")");
  } while (pending &&
           absl::StrContains(pending->failure_message, error.message()));
  record.stay.cue = std::string(error.message());
  VLOG(1) << "holding " << record.node().view() << " for "
          << record.pod->FullName() << ": " << why;
  return error;
}

absl::Status Steer(Context& context, Record& record, NodeId node,
                   absl::string_view why) {
  ++context.counters.steers;
  if (record.holds == 0) ++context.counters.steered_pods;
  return HoldAndAnswer(context, record, Phase::kSteered, node, why);
}

void NominateIfDue(Context& context, Record& record) {
  const Pod* seen = context.index.FindPod(record.pod->ns, record.pod->name);
  if (!context.cluster || !record.stay.cue ||
      context.now < record.stay.busy_until || !seen || !seen->pending ||
      seen->uid != record.pod->uid) {
    return;
  }
  const PendingStatus& status = *seen->pending;
  const bool vacant =
      status.nominated_node.empty() || (status.nominated_by_lodestone() &&
                                        status.nominated_node != record.node());
  if (!vacant || !absl::StrContains(status.failure_message, *record.stay.cue))
    return;

  // The version is a precondition, so a nomination made meanwhile is left
  // alone.
  record.stay.busy_until = context.now + kRetryInterval;
  const PodRef pod = RefOf(*seen);
  context.cluster->PatchStatus(
      pod,
      {.condition_type = std::string(kSteeredCondition),
       .reason =
           record.phase == Phase::kPreempting ? "Preempting" : "OutsideSample",
       .message = record.node().str(),
       .nominated_node = record.node().str(),
       .resource_version = status.resource_version},
      context.Later([&context, pod](const absl::Status& outcome) {
        if (absl::IsAborted(outcome)) {
          if (Record* again = context.ledger.Find(pod))
            again->stay.busy_until = context.now;
        } else if (!outcome.ok() && !absl::IsNotFound(outcome)) {
          ++context.counters.writes_failed;
          LOG(WARNING) << "could not nominate " << pod.ns << "/" << pod.name
                       << ": " << outcome;
        }
      }));
}

void NoteIfPassedOver(Context& context, Record& record) {
  // If the scheduler had not seen the nomination, the node has had no chance.
  const auto& pending = record.pod->pending;
  if (!pending || pending->nominated_node != record.node()) return;
  ++context.counters.steers_passed_over;
  ++record.doubt.passed_over;
  if (const auto node = context.index.nodes().Find(record.node().view())) {
    record.doubt.nodes.Insert(*node);
  }
}

bool MaySteer(const Record& record) {
  return record.doubt.passed_over < kMaxPassedOver;
}

void Doubt(Context& context, Record& record, const NodeSet& nodes) {
  Record::Doubt& doubt = record.doubt;
  doubt.nodes |= nodes;
  if (doubt.until != absl::InfiniteFuture() ||
      (doubt.nodes.empty() && doubt.passed_over == 0)) {
    return;
  }
  doubt.span = std::min(4 * doubt.span, kLongestDoubt);
  doubt.until = context.now + doubt.span;
}

bool ExpireDoubt(const Context& context, Record& record) {
  if (context.now < record.doubt.until) return false;
  record.doubt = {.span = record.doubt.span};
  return true;
}

}  // namespace lodestone
