#include "insight/explain/obstacles.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/explain/schedulers.h"
#include "model/kind.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "rules/dynamic_resources.h"
#include "rules/framework/claims.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// A scheduler that is up gets to a new pod sooner, unless it has a long
// backlog.
constexpr absl::Duration kSchedulerPatience = absl::Seconds(30);

// Whether the pod waits, and no scheduler has said a word about it.
bool IsUntouched(const Pod& pod) {
  return pod.pending && pod.pending->stored &&
         pod.pending->failure_reason.empty() &&
         pod.pending->nominated_node.empty() && !pod.terminating;
}

// Empty if there is no sign of trouble.
std::string SchedulerTrouble(View& view, const Pod& pod, Caveats& caveats) {
  const Symbol& name = pod.spec->scheduler_name;
  const bool known =
      name == "default-scheduler" || view.index().ShowsWorkOf(name) ||
      view.options().Schedules(*pod.spec) ||
      std::ranges::count(view.options().scheduler_names, name.str()) > 0;
  if (view.index().FindAssumed(pod) || WaitsForDeviceClaim(view.objects(), pod))
    return "";
  if (known) {
    if (!IsUntouched(pod) || pod.AgeAt(view.now()) < kSchedulerPatience)
      return "";
    if (!HasKnownScheduler(view, *pod.spec))
      return absl::StrCat(
          "Its scheduler, ", name.view(),
          ", has neither placed the pod nor marked it as unschedulable.");
    return absl::StrCat("No scheduler has looked at the pod: ", name.view(),
                        " is down, or far behind.");
  }
  if (IsUntouched(pod) ||
      (pod.uid.empty() && !view.Pods([&](const Pod& other) {
                                 return other.spec->scheduler_name == name &&
                                        IsUntouched(other);
                               })
                               .empty())) {
    return absl::StrCat(
        "Nothing serves the schedulerName ", name.view(),
        ": it has neither placed nor turned down any pod.",
        name == "volcano" || name == "scheduler-plugins-scheduler"
            ? " An operator such as KubeRay sets that name by itself. For "
              "Lodestone to serve it, add it to --schedule, or to "
              "config.profiles of the chart."
            : "");
  }
  caveats.NotJudged("other-scheduler",
                    absl::StrCat("Whether anything serves the schedulerName ",
                                 name.view(), ", as no pod shows its work."));
  return "";
}

}  // namespace

std::vector<std::string> ObstaclesOf(View& view, const Pod& pod,
                                     Caveats& caveats) {
  std::vector<std::string> obstacles;
  if (const std::vector<Symbol>& gates = pod.spec->details.gates;
      !gates.empty()) {
    obstacles.push_back(
        absl::StrCat("The pod waits until its scheduling gates are removed: ",
                     absl::StrJoin(gates, ", ",
                                   [](std::string* out, const Symbol& gate) {
                                     out->append(gate.str());
                                   }),
                     "."));
  } else if (pod.node_name.empty()) {
    if (std::string trouble = SchedulerTrouble(view, pod, caveats);
        !trouble.empty())
      obstacles.push_back(std::move(trouble));
    if (!HasKnownScheduler(view, *pod.spec))
      caveats.NotJudged(
          "other-scheduler",
          absl::StrCat("The rules of ", pod.spec->scheduler_name.view(),
                       ", which may not be kube-scheduler's. If they are, name "
                       "it with --scheduler-name."));
  }
  if (pod.node_name.empty() || !pod.claims) return obstacles;
  for (const Mount& mount : pod.claims->mounts) {
    const Claim* claim = FindClaim(view.objects(), pod.ns, mount.claim);
    if (!claim || !WaitsForConsumer(view.objects(), *claim) ||
        !claim->selected_node.empty())
      continue;
    const std::vector<const Volume*> volumes =
        VolumesFor(view.objects(), *claim);
    if (!volumes.empty() && volumes.front()->claim_ref) continue;
    obstacles.push_back(absl::StrCat(
        "The claim ", claim->name,
        " is never bound: its StorageClass is WaitForFirstConsumer, and "
        "spec.nodeName bypasses the scheduler. Use a nodeSelector instead."));
  }
  return obstacles;
}

}  // namespace lodestone
