#include "insight/explain/explain_pod.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "engine/moves/protections.h"
#include "insight/explain/explain_workload.h"
#include "insight/explain/obstacles.h"
#include "insight/explain/road.h"
#include "insight/explain/schedulers.h"
#include "insight/explain/stuck.h"
#include "insight/explain/verdict.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/placement.h"
#include "insight/scope.h"
#include "insight/simulate/applied_objects.h"
#include "insight/simulate/existing.h"
#include "kube/convert.h"
#include "model/pod_claims.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

absl::StatusOr<PodPtr> NamedPod(View& view, const v1::ExplainRequest& request) {
  const Symbol ns(request.pod_namespace().empty() ? "default"
                                                  : request.pod_namespace());
  const ObjectPtr& pod = view.objects().Get(Kind::kPod, ns, request.pod_name());
  if (pod) return std::static_pointer_cast<const Pod>(pod);
  RETURN_IF_ERROR(CheckNamespace(view.objects(), ns));
  const auto refused = view.evidence().Find(Kind::kPod, ns, request.pod_name());
  if (refused.ok() && !refused->empty())
    return std::static_pointer_cast<const Pod>(refused->back());
  return absl::NotFoundError(absl::StrCat(
      "no pod ", Quoted(request.pod_name()),
      " is running or pending in the namespace ", Quoted(ns.view())));
}

void NameController(const View& view, const Pod& pod,
                    v1::ExplainResponse& response) {
  const WorkloadId id = WorkloadId::Of(view.objects(), pod);
  v1::Workload workload;
  v1::Workload::Reference& named = *workload.mutable_existing();
  named.set_kind(id.kind.str());
  named.set_namespace_(id.ns.str());
  named.set_name(id.name.str());
  if (Resolve(view.objects(), workload, "").ok())
    *response.mutable_controller() = named;
}

bool MayNeedImaginedNode(const View& view,
                         const v1::ExplainResponse& response) {
  if (GetsNoNode(OutcomeNamed(response.outcome()))) return false;
  for (const NodeId node : view.nodes().all()) {
    if (view.nodes()[node].node->imagined) return true;
  }
  return false;
}

// The scheduler's word stands where Lodestone could not judge. Where it could,
// the condition may be old, or the scheduler may have rules that Lodestone
// lacks.
void CompareWithScheduler(const View& view, const PendingStatus& status,
                          Caveats& caveats, v1::ExplainResponse& response) {
  if (status.failure_reason.empty()) return;
  k8s::PodCondition& condition = *response.mutable_condition();
  condition.set_type("PodScheduled");
  condition.set_status("False");
  condition.set_reason(status.failure_reason);
  condition.set_message(status.failure_message);
  // The scheduler knows nothing of nodes that are yet to be added.

  if (status.failure_reason != "Unschedulable" ||
      !status.nominated_node.empty() ||
      response.stage() == NameOf(Stage::kGivenNewNode) ||
      MayNeedImaginedNode(view, response))
    return;
  const Outcome outcome = OutcomeNamed(response.outcome());
  if (outcome == Outcome::kNotJudged) {
    const bool has_summary = response.has_summary();
    Block(Stage::kGivenNode,
          "The scheduler, which judges more than Lodestone could, found no "
          "node for the pod.",
          response);
    if (!has_summary) response.clear_summary();
  } else if (outcome <= Outcome::kFitsByPreemption) {
    response.set_outcome(NameOf(Outcome::kNotJudged));
    caveats.NotJudged(
        "scheduler-disagrees",
        "Why the pod's PodScheduled condition disagrees. Either the cluster "
        "has changed since, or the scheduler has a rule that Lodestone lacks.");
  }
}

absl::Status ExplainAlone(View& view, const Pod& pod,
                          const v1::ExplainRequest& how,
                          v1::ExplainResponse& response) {
  const std::vector<Blueprint> none;
  NodeSupply supply(view, v1::SimulateRequest::default_instance(), none);
  // A pod that has a node needs no new one.
  const bool may_scale_up = !how.no_scale_up() && pod.node_name.empty();
  Caveats caveats;
  RETURN_IF_ERROR(
      ExplainStoredPod(view, pod, how, caveats, response,
                       {.supply = may_scale_up ? &supply : nullptr}));
  caveats.WriteTo(response);
  return absl::OkStatus();
}

}  // namespace

absl::Status ExplainStoredPod(View& view, Pod pod,
                              const v1::ExplainRequest& how, Caveats& caveats,
                              v1::ExplainResponse& response,
                              const Context& context) {
  std::vector<std::string> obstacles = ObstaclesOf(view, pod, caveats);
  const Pod* known = view.index().FindPod(pod.ns, pod.name);
  // Then its nodeName is where it went, not something that it asked for.
  if (pod.WasRefused() ||
      (known && !known->pending && known->node_name == pod.node_name)) {
    response.set_node_name(pod.node_name.str());
    pod.node_name = Symbol();
  } else if (known && known->pending &&
             !known->pending->nominated_node.empty()) {
    caveats.Note(absl::StrCat("The pod is nominated to ",
                              known->pending->nominated_node.view(), "."));
  }
  RETURN_IF_ERROR(
      WriteVerdict(view, *WithoutOthersResources(view, pod, caveats),
                   Candidates::Whole(view), how, std::move(obstacles), caveats,
                   response, context));
  if (pod.pending) CompareWithScheduler(view, *pod.pending, caveats, response);
  return absl::OkStatus();
}

absl::Status ExplainClusterPod(View& view, const Pod& pod,
                               const v1::ExplainRequest& how,
                               v1::ExplainResponse& response) {
  RETURN_IF_ERROR(ExplainAlone(view, pod, how, response));
  FollowPod(view, pod, how, response);
  AddVerdictOfOutcome(how.allow(), response);
  return absl::OkStatus();
}

namespace {

absl::StatusOr<v1::ExplainResponse> ExplainAsAsked(
    View& view, const v1::ExplainRequest& request) {
  const auto ways = {request.has_pod(), !request.pod_name().empty(),
                     request.has_manifest(), request.has_pending()};
  if (std::ranges::count(ways, true) != 1)
    return Invalid("give exactly one of pod, podName, manifest and pending");
  if (request.has_manifest()) return ExplainWorkload(view, request);
  v1::SimulateRequest applied;
  *applied.mutable_objects() = request.objects();
  applied.set_default_namespace(request.pod_namespace());
  RETURN_IF_ERROR(ApplyObjects(view, applied).status());
  v1::ExplainResponse response;
  ASSIGN_OR_RETURN(const PodPtr pod, request.has_pod() ? ToPod(request.pod())
                                     : request.has_pending()
                                         ? ListPods(view, request, response)
                                         : NamedPod(view, request));
  AddVerdict(Verdict::kPass, response);
  if (!pod) return response;
  if (request.has_pod()) {
    RETURN_IF_ERROR(ExplainAlone(view, *pod, request, response));
    AddVerdictOfOutcome(request.allow(), response);
    return response;
  }
  RETURN_IF_ERROR(ExplainClusterPod(view, *pod, request, response));
  if (request.pod_name().empty()) return response;
  NameController(view, *pod, response);
  if (pod->pending && !request.omit_details() && !request.omit_summary())
    AddRollout(view, response);
  return response;
}

}  // namespace

absl::StatusOr<v1::ExplainResponse> ExplainPod(
    View& view, const v1::ExplainRequest& request) {
  ASSIGN_OR_RETURN(v1::ExplainResponse response, ExplainAsAsked(view, request));
  response.set_version_note(view.index().features().VersionNote());
  return response;
}

}  // namespace lodestone
