#include "kube/convert_gangs.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "kube/convert_parts.h"
#include "kube/syntax.h"

namespace lodestone {
namespace {

constexpr char kCoschedulingLabel[] = "scheduling.x-k8s.io/pod-group";
constexpr absl::string_view kVolcanoGroup = "scheduling.k8s.io/group-name";
constexpr absl::string_view kVolcanoTask = "volcano.sh/task-spec";
constexpr absl::string_view kRequiredTopology =
    "kueue.x-k8s.io/podset-required-topology";
constexpr absl::string_view kPreferredTopology =
    "kueue.x-k8s.io/podset-preferred-topology";
constexpr absl::string_view kPodSetGroup = "kueue.x-k8s.io/podset-group-name";
constexpr absl::string_view kJobSetExclusive =
    "alpha.jobset.sigs.k8s.io/exclusive-topology";
constexpr absl::string_view kLeaderWorkerSetExclusive =
    "leaderworkerset.sigs.k8s.io/exclusive-topology";

// Volcano's controller also writes a quota's keys, such as "count/pods" and
// "requests.cpu".
bool IsNodeResource(absl::string_view name) {
  for (const absl::string_view prefix : {"count/", "requests.", "limits."}) {
    if (absl::StartsWith(name, prefix)) return false;
  }
  return name != "pods";
}

// Kueue's own name for the pod's PodSet, or else its operator's.
Symbol PodSetOf(const k8s::ObjectMeta& metadata) {
  if (const absl::string_view group = FindAnnotation(metadata, kPodSetGroup);
      !group.empty())
    return Symbol(group);
  for (const char* key :
       {"kueue.x-k8s.io/podset", "jobset.sigs.k8s.io/replicatedjob-name",
        "training.kubeflow.org/replica-type", "ray.io/group"}) {
    if (metadata.labels().contains(key))
      return Symbol(metadata.labels().at(key));
  }
  return Symbol(FindAnnotation(metadata, kVolcanoTask));
}

bool HasHardTopology(const auto& policy) {
  return policy.has_networktopology() &&
         policy.networktopology().mode() != "soft";
}

}  // namespace

void ReadGang(const k8s::ObjectMeta& metadata, GangRef& gang) {
  const auto label = metadata.labels().find(kCoschedulingLabel);
  if (gang.name.empty() && label != metadata.labels().end())
    gang = {.name = Symbol(label->second),
            .source = Kind::kCoschedulingPodGroup};
  if (gang.name.empty()) {
    gang = {.name = Symbol(FindAnnotation(metadata, kVolcanoGroup)),
            .source = Kind::kVolcanoPodGroup,
            .task = Symbol(FindAnnotation(metadata, kVolcanoTask))};
  }
  if (gang.name.empty()) {
    gang = {};
    return;
  }
  if (gang.required_key.empty()) {
    gang.required_key = Symbol(FindAnnotation(metadata, kRequiredTopology));
    gang.pod_set_name = PodSetOf(metadata);
  }
  gang.preferred_key = Symbol(FindAnnotation(metadata, kPreferredTopology));
  gang.goes_first =
      !FindAnnotation(metadata, kJobSetExclusive).empty() ||
      !FindAnnotation(metadata, kLeaderWorkerSetExclusive).empty();
}

void Read(const k8s::PodGroup& from, PodGroup& to) {
  const k8s::PodGroup::Spec& spec = from.spec();
  int64_t in_tasks = 0;
  for (const auto& [task, count] : spec.mintaskmember()) {
    if (count > 0) in_tasks += to.min_by_task[Symbol(task)] = count;
  }
  // Volcano then goes by minMember alone.
  if (in_tasks > spec.minmember()) to.min_by_task.clear();
  to.min_pods = std::max(spec.minmember(), 1);
  for (const auto& [name, quantity] : spec.minresources()) {
    const Nanos amount = ParseQuantity(quantity.string()).value_or(0);
    if (amount > 0 && IsNodeResource(name))
      to.min_resources.Add(Symbol(name), ToAmount(name, amount));
  }
  to.has_hard_network_topology =
      HasHardTopology(spec) ||
      std::ranges::any_of(spec.subgrouppolicy(), [](const auto& policy) {
        return HasHardTopology(policy);
      });
  const k8s::OwnerReference* owner = ControllerOf(from.metadata());
  to.is_volcanos =
      owner && absl::StartsWith(owner->apiversion(), "batch.volcano.sh/");
  if (spec.queue() != "default") to.queue = Symbol(spec.queue());
  to.phase = Symbol(from.status().phase());
}

bool IsGangAnnotation(absl::string_view key) {
  return key == kVolcanoGroup || key == kVolcanoTask ||
         key == kRequiredTopology || key == kPodSetGroup ||
         key == kPreferredTopology || key == kJobSetExclusive ||
         key == kLeaderWorkerSetExclusive;
}

}  // namespace lodestone
