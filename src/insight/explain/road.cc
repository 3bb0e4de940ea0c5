#include "insight/explain/road.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "base/text.h"
#include "insight/advice/fix.h"
#include "insight/explain/events.h"
#include "insight/explain/kubelet.h"
#include "insight/explain/kueue.h"
#include "insight/explain/schedulers.h"
#include "rules/framework/claims.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// Each costs the API server a pass over the namespace's Events.
constexpr int kMaxClaimsWithEvents = 3;
// Both autoscalers give up on a node that has not come by then.
constexpr absl::Duration kScaleUpTime = absl::Minutes(15);

void Append(const std::vector<EventPtr>& more, std::vector<EventPtr>& events) {
  events.insert(events.end(), more.begin(), more.end());
}

void FollowStart(const View& view, const Pod& pod, Events& source,
                 std::vector<EventPtr>& events, v1::ExplainResponse& response) {
  const StartVerdict verdict = JudgeStart(view, pod, events);
  // What the engine made of the pod as if it were pending no longer matters.
  response.clear_not_judged();
  response.clear_notes();
  response.set_stage(NameOf(Stage::kStarted));
  response.set_outcome(NameOf(Outcome::kStarting));
  v1::Summary& summary = *response.mutable_summary();
  summary.clear_fixes();
  summary.clear_eventually();
  summary.mutable_hints()->Assign(verdict.hints.begin(), verdict.hints.end());
  summary.set_headline(verdict.text);
  if (verdict.is_stuck) {
    Block(Stage::kStarted, verdict.text, response);
  } else if (!summary.obstacles().empty()) {
    summary.set_headline(summary.obstacles(0));
    response.set_outcome(NameOf(Outcome::kBlocked));
  }
  if (verdict.blames_node)
    Append(source.Of("Node", Symbol(), pod.node_name.view(), ""), events);
}

// Its own word comes before anything that Lodestone works out.
void FollowOtherScheduler(const Pod& pod, const std::vector<EventPtr>& events,
                          v1::ExplainResponse& response) {
  const Symbol& name = pod.spec->scheduler_name;
  const auto event = std::ranges::find_if(events, [&](const EventPtr& each) {
    return each->source == name || each->reason == "FailedScheduling";
  });
  std::string words;
  if (response.has_condition()) {
    words = absl::StrCat(response.condition().reason(), ": ",
                         Excerpt(response.condition().message()));
  } else if (event != events.end() &&
             GetsNoNode(OutcomeNamed(response.outcome()))) {
    words =
        absl::StrCat((*event)->reason.view(), ": ", Excerpt((*event)->message));
  } else {
    return;
  }
  response.mutable_summary()->clear_obstacles();
  Block(Stage::kConsidered,
        AsSentence(
            absl::StrCat("Its scheduler, ", name.view(), ", says ", words)),
        response);
}

// An autoscaler's last word may be that it has asked for a node.
void AdviseWaiting(const View& view, const std::vector<EventPtr>& events,
                   v1::Summary& summary) {
  for (const EventPtr& event : events) {
    const absl::Duration age = view.AgeOfReport(event->last_seen);
    const bool is_last_word =
        *std::ranges::find(events, event->source, &Event::source) == event;
    if ((event->reason != "TriggeredScaleUp" && event->reason != "Nominated") ||
        !is_last_word || age >= kScaleUpTime)
      continue;
    return InsertFix(
        {.changes = {{Change::Sort::kWait,
                      absl::StrCat("wait for the node that ",
                                   event->source.empty() ? "the autoscaler"
                                                         : event->source.view(),
                                   " announced ", Roughly(age), " ago")}}},
        summary);
  }
}

void AddEventsOfWhatItNeeds(const View& view, const Pod& pod, Events& source,
                            std::vector<EventPtr>& events) {
  int claims = 0;
  for (const Mount& mount :
       pod.claims ? pod.claims->mounts : std::vector<Mount>()) {
    const Claim* claim = FindClaim(view.objects(), pod.ns, mount.claim);
    if (!claim || claim->bound || ++claims > kMaxClaimsWithEvents) continue;
    std::vector<EventPtr> own = source.Of(*claim);
    // These two only say that the claim waits for the pod.
    std::erase_if(own, [](const EventPtr& event) {
      return event->reason == "WaitForFirstConsumer" ||
             event->reason == "WaitForPodScheduled";
    });
    Append(own, events);
  }
  const auto node =
      view.nodes().Find(pod.pending ? pod.spec->pinned_node.view() : "");
  if (node && (!view.nodes()[*node].node->troubles.empty() ||
               view.nodes()[*node].node->unschedulable))
    Append(source.Of(*view.nodes()[*node].node), events);
}

void FollowPending(const View& view, const Pod& pod,
                   const std::vector<EventPtr>& events,
                   v1::ExplainResponse& response) {
  v1::Summary& summary = *response.mutable_summary();
  if (const QueueVerdict queue = JudgeQueue(view, pod); !queue.text.empty()) {
    if (pod.spec->details.gates.size() == 1) summary.clear_obstacles();
    Block(Stage::kConsidered, queue.text, response);
    summary.mutable_hints()->Add(queue.hints.begin(), queue.hints.end());
  } else if (pod.spec->details.gates.empty() &&
             !HasKnownScheduler(view, *pod.spec)) {
    FollowOtherScheduler(pod, events, response);
  }
  if (GetsNoNode(OutcomeNamed(response.outcome())))
    AdviseWaiting(view, events, summary);
}

}  // namespace

void Block(Stage stage, absl::string_view sentence,
           v1::ExplainResponse& response) {
  response.set_outcome(NameOf(Outcome::kBlocked));
  response.set_stage(NameOf(stage));
  v1::Summary& summary = *response.mutable_summary();
  summary.set_headline(std::string(sentence));
  auto& obstacles = *summary.mutable_obstacles();
  *obstacles.Add() = std::string(sentence);
  std::rotate(obstacles.pointer_begin(), obstacles.pointer_end() - 1,
              obstacles.pointer_end());
}

void FollowPod(const View& view, const Pod& pod, const v1::ExplainRequest& how,
               v1::ExplainResponse& response) {
  if (!pod.pending && !HasNotStarted(pod)) {
    if (pod.start)
      response.add_notes(AsSentence(absl::StrCat(
          "Its container ", pod.start->container.view(),
          " is not running: the kubelet says ", pod.start->reason.view(), ": ",
          Excerpt(pod.start->message))));
    return;
  }
  // Where they are not shown, they are read only if the outcome may rest on
  // them.
  const bool shows_events = !how.omit_details() && !how.omit_summary();
  Events source(view);
  std::vector<EventPtr> events =
      shows_events || !pod.pending || !HasKnownScheduler(view, *pod.spec)
          ? source.OfPod(pod)
          : std::vector<EventPtr>();
  pod.pending ? FollowPending(view, pod, events, response)
              : FollowStart(view, pod, source, events, response);
  if (how.omit_summary()) response.clear_summary();
  if (!shows_events) return;
  AddEventsOfWhatItNeeds(view, pod, source, events);
  source.Write(events, response);
}

}  // namespace lodestone
