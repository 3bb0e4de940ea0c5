#include "insight/explain/explain_workload.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "index/savepoint.h"
#include "insight/advice/fix.h"
#include "insight/explain/events.h"
#include "insight/explain/explain_pod.h"
#include "insight/explain/kueue.h"
#include "insight/explain/road.h"
#include "insight/explain/stuck.h"
#include "insight/explain/verdict.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/simulate/existing.h"
#include "workloads/blueprint.h"

namespace lodestone {
namespace {

// Leaves the view as it was.
absl::StatusOr<v1::ExplainResponse> SimulateAlone(
    View& view, const v1::ExplainRequest& request) {
  v1::SimulateRequest simulate;
  *simulate.add_workloads() = request.manifest();
  simulate.set_default_namespace(request.pod_namespace());
  *simulate.mutable_objects() = request.objects();
  *simulate.mutable_explain() = request;
  simulate.set_no_scale_up(request.no_scale_up());
  *simulate.mutable_allow() = request.allow();
  const Savepoint simulated(view.index());
  ASSIGN_OR_RETURN(v1::SimulateResponse response, Simulate(view, simulate));
  return std::move(*response.mutable_explanations(0));
}

void FollowSuspendedJob(const View& view, const Blueprint& job,
                        v1::ExplainResponse& response) {
  const QueueVerdict queue = JudgeQueue(view, job.metadata());
  Block(Stage::kCreated,
        queue.text.empty() ? "The Job is suspended, and makes no pod until "
                             "spec.suspend is false."
                           : queue.text,
        response);
  response.mutable_summary()->mutable_hints()->Add(queue.hints.begin(),
                                                   queue.hints.end());
  response.mutable_workload()->set_suspended(true);
}

// The simulation takes a pod that has a node to run.
absl::Status FollowPods(View& view, const Blueprint& blueprint,
                        const v1::ExplainRequest& how,
                        v1::ExplainResponse& response) {
  const std::string name = response.pod().substr(response.pod().find('/') + 1);
  if (const Pod* pod = view.index().FindPod(blueprint.ns(), name);
      pod && pod->pending)
    FollowPod(view, *pod, how, response);
  if (GetsNoNode(OutcomeNamed(response.outcome()))) return absl::OkStatus();
  const std::vector<StuckPod> stuck =
      FindStuckPods(view, blueprint.ns(),
                    [&](const Pod& pod) { return blueprint.Owns(pod); });
  if (stuck.empty()) return absl::OkStatus();
  v1::ExplainResponse of_pod;
  RETURN_IF_ERROR(ExplainClusterPod(view, *stuck.front().pod, how, of_pod));
  if (stuck.size() > 1)
    of_pod.add_notes(absl::StrCat("In all, ", Several(std::ssize(stuck), "pod"),
                                  " of the ", blueprint.kind_name(),
                                  " have a node and do not start."));
  of_pod.mutable_workload()->Swap(response.mutable_workload());
  response = std::move(of_pod);
  return absl::OkStatus();
}

void AddControllersEvents(const View& view, const Blueprint& blueprint,
                          v1::ExplainResponse& response) {
  Events source(view);
  // A Deployment's pods are created by its ReplicaSet.
  const Controller* set = blueprint.kind() == Kind::kDeployment
                              ? NewestReplicaSet(view.objects(), blueprint)
                              : nullptr;
  source.Write(
      set ? source.Of(*set)
          : source.Of(blueprint.kind_name(), blueprint.ns(),
                      blueprint.metadata().name(), blueprint.metadata().uid()),
      response);
}

}  // namespace

absl::StatusOr<v1::ExplainResponse> ExplainWorkload(
    View& view, const v1::ExplainRequest& request) {
  ASSIGN_OR_RETURN(v1::ExplainResponse response, SimulateAlone(view, request));
  if (!request.manifest().has_existing()) return response;
  ASSIGN_OR_RETURN(
      v1::Workload workload,
      Resolve(view.objects(), request.manifest(), request.pod_namespace()));
  ASSIGN_OR_RETURN(const Blueprint blueprint,
                   Blueprint::Of(std::move(workload), request.pod_namespace()));
  if (blueprint.kind_name() == "Job" &&
      blueprint.workload().job().spec().suspend() && WantedBy(blueprint) > 0) {
    FollowSuspendedJob(view, blueprint, response);
  } else {
    RETURN_IF_ERROR(FollowPods(view, blueprint, request, response));
  }
  if (request.omit_summary()) response.clear_summary();
  if (!GetsNoNode(OutcomeNamed(response.outcome()))) {
    AddVerdictOfOutcome(request.allow(), response);
    return response;
  }
  response.mutable_workload()->set_outcome(response.outcome());
  AddVerdict(Verdict::kFail, response);
  if (response.stage() == NameOf(Stage::kCreated) && !request.omit_details())
    AddControllersEvents(view, blueprint, response);
  return response;
}

void AddRollout(View& view, v1::ExplainResponse& response) {
  const v1::Workload::Reference& controller = response.controller();
  if (response.summary().feasible_count() > 0 ||
      OutcomeNamed(response.outcome()) < Outcome::kNotJudged ||
      response.stage() == NameOf(Stage::kConsidered) ||
      (controller.kind() != "Deployment" && controller.kind() != "DaemonSet"))
    return;
  v1::ExplainRequest request;
  *request.mutable_manifest()->mutable_existing() = controller;
  request.set_omit_nodes(true);
  request.set_omit_summary(true);
  request.set_no_scale_up(true);
  const auto whole = SimulateAlone(view, request);
  if (!whole.ok() || whole->workload().rollout_fix().empty()) return;
  const std::string name =
      absl::StrCat("the ", controller.kind(), " ", controller.name());
  response.mutable_summary()->add_hints(absl::StrCat(
      "The rollout of ", name, " is stuck, with ",
      Several(whole->workload().old_count(), "old pod"), " left."));
  InsertFix({.changes = {{Change::Sort::kRollout,
                          absl::StrCat(whole->workload().rollout_fix(), " in ",
                                       name)}}},
            *response.mutable_summary());
}

}  // namespace lodestone
