#include "insight/explain/road.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "base/text.h"
#include "insight/advice/fix.h"
#include "insight/explain/events.h"
#include "insight/explain/kubelet.h"
#include "insight/explain/kueue.h"
#include "insight/explain/schedulers.h"
#include "insight/pools/pool.h"
#include "rules/framework/claims.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// Each costs the API server a pass over the namespace's Events.
constexpr int kMaxClaimsWithEvents = 3;
// An autoscaler that is at work has asked for a node by then.
constexpr absl::Duration kAutoscalerPatience = absl::Minutes(5);

void Append(const std::vector<EventPtr>& more, std::vector<EventPtr>& events) {
  events.insert(events.end(), more.begin(), more.end());
}

void FollowStart(const View& view, const Pod& pod, Events& source,
                 std::vector<EventPtr>& events, v1::ExplainResponse& response) {
  const StartVerdict verdict = JudgeStart(view, pod, events);
  // What the engine made of the pod as if it were pending no longer matters.
  response.clear_not_judged();
  response.clear_not_judged_checks();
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

void DropWaits(v1::Summary& summary) {
  auto& fixes = *summary.mutable_fixes();
  fixes.erase(std::remove_if(fixes.begin(), fixes.end(),
                             [](const v1::Summary::Fix& fix) {
                               return fix.node_name().empty() &&
                                      fix.sort() == "wait";
                             }),
              fixes.end());
}

bool AnnouncesNode(const Event& event) {
  return event.reason == "TriggeredScaleUp" || event.reason == "Nominated";
}

// Karpenter's refusal has the scheduler's reason, and another source.
bool RefusesNode(const Event& event) {
  return event.reason == "NotTriggerScaleUp" ||
         event.reason == "FailedScaleUp" ||
         (event.reason == "FailedScheduling" &&
          (absl::StrContains(event.source.view(), "karpenter") ||
           absl::StartsWith(event.source.view(), "eks-auto-mode")));
}

// An autoscaler's last word counts for more than what Lodestone makes of its
// pools.
void FollowAutoscaler(const View& view, const Pod& pod,
                      const std::vector<EventPtr>& events,
                      v1::ExplainResponse& response) {
  const Outcome outcome = OutcomeNamed(response.outcome());
  const bool counts_on_node =
      response.stage() == NameOf(Stage::kGivenNewNode) && !GetsNoNode(outcome);
  if (!counts_on_node && !GetsNoNode(outcome)) return;
  v1::Summary& summary = *response.mutable_summary();
  const bool is_arriving =
      !summary.pools().empty() && summary.pools(0).is_arriving();
  const auto last = std::ranges::find_if(events, [&](const EventPtr& each) {
    return AnnouncesNode(*each) || RefusesNode(*each);
  });
  if (last == events.end()) {
    const absl::Duration waited = view.AgeOfReport(pod.created);
    if (outcome != Outcome::kFitsAfterScaleUp || is_arriving ||
        waited < kAutoscalerPatience ||
        pod.pending->failure_reason != "Unschedulable")
      return;
    response.set_outcome(NameOf(Outcome::kNotJudged));
    AddNotJudged("scale-up",
                 absl::StrCat("Why no node is on its way after ",
                              Roughly(waited), ". The autoscaler may be down."),
                 response);
    return summary.clear_fixes();
  }
  const Event& event = **last;
  const absl::Duration age = view.AgeOfReport(event.last_seen);
  const absl::string_view who =
      event.source.empty() ? "the autoscaler" : event.source.view();
  if (AnnouncesNode(event)) {
    if (age >= kProvisionTime || is_arriving ||
        (!counts_on_node && !summary.pools().empty()))
      return;
    DropWaits(summary);
    return InsertFix(
        {.changes = {{Change::Sort::kWait,
                      absl::StrCat("wait for the node that ", who,
                                   " announced ", Roughly(age), " ago")}}},
        summary);
  }
  if (!counts_on_node || is_arriving) return;
  response.set_outcome(NameOf(Outcome::kFitsNowhere));
  response.clear_not_judged();
  response.clear_not_judged_checks();
  DropWaits(summary);
  summary.set_scale_up(AsSentence(absl::StrCat(
      "No node is coming: ", who, " says ", Excerpt(event.message))));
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
  FollowAutoscaler(view, pod, events, response);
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
      shows_events || !pod.pending ||
              response.stage() == NameOf(Stage::kGivenNewNode) ||
              !HasKnownScheduler(view, *pod.spec)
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
