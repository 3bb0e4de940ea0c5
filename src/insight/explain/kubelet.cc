#include "insight/explain/kubelet.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "base/text.h"
#include "insight/explain/node_state.h"
#include "insight/platform.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

using State = StartStatus::State;

// A kubelet that prepares a pod for longer, and pulls no image, is waiting.
constexpr absl::Duration kKubeletPatience = absl::Minutes(5);

struct Hold {
  absl::string_view reason;
  absl::string_view clause;
};

constexpr absl::string_view kNoImage = "its image cannot be pulled";
constexpr absl::string_view kNoSandbox = "its sandbox cannot be created";
constexpr absl::string_view kNoMount = "a volume cannot be mounted";
constexpr absl::string_view kNoContainer = "a container cannot be started";

// By the reason for which a container waits.
constexpr auto kContainerHolds = std::to_array<Hold>(
    {{"ErrImagePull", kNoImage},
     {"ImagePullBackOff", kNoImage},
     {"ErrImageNeverPull", kNoImage},
     {"InvalidImageName", kNoImage},
     {"ImageInspectError", kNoImage},
     {"RegistryUnavailable", kNoImage},
     {"SignatureValidationFailed", kNoImage},
     {"CreateContainerConfigError", "a container lacks its configuration"},
     {"CrashLoopBackOff", "a container keeps failing"},
     {"Error", "a container keeps failing"}});

// By the reason of a warning. These come before the pod has a sandbox.
constexpr auto kEventHolds = std::to_array<Hold>(
    {{"FailedAttachVolume", "a volume cannot be attached"},
     {"FailedMount", kNoMount},
     {"FailedMapVolume", kNoMount},
     {"FailedCreatePodSandBox", kNoSandbox},
     {"FailedCreatePodContainer", kNoSandbox},
     {"NetworkNotReady", "the node's network is not ready"},
     {"FailedPrepareDynamicResources", "its devices cannot be prepared"}});

// The kubelet runs these of the scheduler's checks again.
constexpr auto kSchedulerChecks = std::to_array<absl::string_view>(
    {"OutOf", "NodeAffinity", "NodePorts", "TaintToleration"});

// Empty if the reason is not in the table.
absl::string_view HoldOf(const auto& table, const Symbol& reason) {
  const auto found = std::ranges::find(table, reason.view(), &Hold::reason);
  return found == table.end() ? "" : found->clause;
}

StartVerdict Stuck(absl::string_view hold, absl::string_view who,
                   const Symbol& reason, absl::string_view message) {
  return {
      true, hold,
      AsSentence(absl::StrCat(hold, ": ", who, " says ", reason.view(),
                              message.empty() ? "" : ": ", Excerpt(message)))};
}

StartVerdict JudgeRefusal(const StartStatus& start) {
  StartVerdict verdict = Stuck("the node refused it for good", "the kubelet",
                               start.reason, start.message);
  if (std::ranges::any_of(kSchedulerChecks, [&](absl::string_view check) {
        return absl::StartsWith(start.reason.view(), check);
      }))
    verdict.hints.emplace_back(
        "This mostly happens to a pod that is created with spec.nodeName, "
        "which "
        "bypasses the scheduler. With a node affinity to that node instead, a "
        "pod waits until it fits.");
  return verdict;
}

std::optional<StartVerdict> JudgeNode(const Node* node) {
  StartVerdict verdict{.is_stuck = true, .blames_node = true};
  if (!node) {
    verdict.hold = "that node does not exist";
    verdict.text = AsSentence(verdict.hold);
  } else if (const NodeTrouble* trouble = node->FindTrouble("Ready")) {
    verdict.hold = "that node is not ready";
    verdict.text = AsSentence(
        absl::StrCat(verdict.hold, ", and says ", WordsOf(*trouble)));
  } else {
    return std::nullopt;
  }
  return verdict;
}

// The latest warning counts, unless the kubelet has got further since.
std::optional<StartVerdict> JudgeEvents(const StartStatus& start,
                                        const std::vector<EventPtr>& events) {
  if (start.has_sandbox) return std::nullopt;
  for (const EventPtr& event : events) {
    const absl::string_view hold = HoldOf(kEventHolds, event->reason);
    const auto is_past_it = [&](const EventPtr& other) {
      return other->last_seen >= event->last_seen &&
             (other->reason == "Pulling" ||
              (other->reason == "SuccessfulAttachVolume" &&
               event->reason == "FailedAttachVolume"));
    };
    if (!hold.empty() && std::ranges::none_of(events, is_past_it))
      return Stuck(hold,
                   event->source.empty() ? "an Event" : event->source.view(),
                   event->reason, event->message);
  }
  return std::nullopt;
}

StartVerdict JudgeProgress(const View& view, const Pod& pod,
                           const std::vector<EventPtr>& events) {
  const absl::Duration age =
      view.AgeOfReport(std::max(pod.start->bound_at, pod.started));
  const std::string since =
      pod.start->bound_at == 0
          ? "."
          : absl::StrCat(", ", Roughly(age), " after it got the node.");
  if (pod.start->state == State::kInitializing)
    return {.text =
                absl::StrCat("Its init container ", pod.start->container.view(),
                             " is running", since)};
  if (std::ranges::any_of(events, [](const EventPtr& event) {
        return event->reason == "Pulling";
      }))
    return {.text = "Its image is being pulled" + since};
  if (pod.started == 0)
    return {.text = "The kubelet has yet to report on it" + since};
  if (age < kKubeletPatience)
    return {.text = "The kubelet is preparing it" + since};
  return {true,
          "the kubelet is still preparing it",
          absl::StrCat("The kubelet is still preparing it", since),
          {"Nothing says why. The kubelet's log on that node will."},
          true};
}

StartVerdict JudgeAnyPlatform(const View& view, const Pod& pod,
                              const Node* node,
                              const std::vector<EventPtr>& events) {
  const StartStatus& start = *pod.start;
  if (start.state == State::kRefused) return JudgeRefusal(start);
  if (start.state == State::kWaiting) {
    const absl::string_view hold = HoldOf(kContainerHolds, start.reason);
    return Stuck(hold.empty() ? kNoContainer : hold,
                 absl::StrCat("for ", start.container.view(), ", the kubelet"),
                 start.reason, start.message);
  }
  if (auto verdict = JudgeNode(node)) return *std::move(verdict);
  if (auto verdict = JudgeEvents(start, events)) return *std::move(verdict);
  return JudgeProgress(view, pod, events);
}

}  // namespace

StartVerdict JudgeStart(const View& view, const Pod& pod,
                        const std::vector<EventPtr>& events) {
  const std::optional<NodeId> id = view.nodes().Find(pod.node_name.view());
  const Node* node = id ? view.nodes()[*id].node.get() : nullptr;
  StartVerdict verdict = JudgeAnyPlatform(view, pod, node, events);
  if (node && IsWindows(*node) && pod.start->os != "windows" &&
      !SelectsOperatingSystem(*pod.spec)) {
    verdict.hints.insert(
        verdict.hints.begin(),
        absl::StrCat(node->name,
                     " runs Windows, and nothing in the pod selects "
                     "kubernetes.io/os. If its images are for Linux, give it "
                     "the nodeSelector kubernetes.io/os: linux."));
  }
  return verdict;
}

}  // namespace lodestone
