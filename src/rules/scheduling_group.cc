// From 1.35 a pod can belong to a group that kube-scheduler places as a whole.

#include "rules/framework/compiled_pod.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kGroup = {
    .message = "whether the rest of the pod's scheduling group fits",
    .check = "gang"};

bool Applies(const CompiledPod& incoming) {
  return incoming.spec().in_scheduling_group;
}

void Filter(const CompiledPod& /*incoming*/, Findings& findings) {
  findings.LeaveUnjudged(findings.candidates(), {&kGroup});
}

}  // namespace

extern const Rule kSchedulingGroup = {.name = "GangScheduling",
                                      .use = Rule::Use::kNever,
                                      .applies = Applies,
                                      .filter = Filter};

}  // namespace lodestone
