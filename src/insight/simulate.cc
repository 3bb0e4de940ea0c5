#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "insight/evictions.h"
#include "insight/insight.h"
#include "insight/placement.h"
#include "insight/remarks.h"
#include "insight/scope.h"
#include "insight/what_ifs.h"
#include "insight/workloads/admit.h"
#include "insight/workloads/blueprint.h"
#include "insight/workloads/existing.h"
#include "insight/workloads/pod_maker.h"
#include "insight/workloads/quotas.h"
#include "insight/workloads/rollout.h"

namespace lodestone {
namespace {

constexpr int64_t kMaxWorkloads = 1000;
constexpr int64_t kMaxPods = 50'000;

absl::Status CheckLimit(int64_t count, int64_t limit, absl::string_view noun) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot simulate ", Several(count, noun), "; the limit is ",
                   Grouped(limit)));
}

void CountReservationsAsBound(Index& index) {
  for (const auto& [pod, standing] : index.AssumedPods()) {
    // A gang holds nodes that other pods have yet to leave.
    if (standing == Index::Standing::kHeld && !pod->spec->gang.name.empty())
      continue;
    index.Forget(*pod);
    const Pod* known = index.FindPod(pod->ns, pod->name);
    if (!known || known->pending) index.Upsert(pod->On(pod->node_name));
  }
}

// With `assume_claims`, each takes a claim that does not exist to suit any
// node.
absl::StatusOr<std::vector<Blueprint>> ReadBlueprints(
    View& view, const v1::SimulateRequest& request, bool assume_claims) {
  RETURN_IF_ERROR(
      CheckLimit(request.workloads_size(), kMaxWorkloads, "workload"));
  std::vector<Blueprint> blueprints;
  std::set<std::string> names;
  std::set<Symbol> namespaces;
  int64_t pods = 0;
  for (const v1::Workload& given : request.workloads()) {
    ASSIGN_OR_RETURN(
        v1::Workload workload,
        Resolve(view.objects(), given, request.default_namespace()));
    if (assume_claims) workload.set_assume_claims(true);
    ASSIGN_OR_RETURN(
        Blueprint blueprint,
        Blueprint::Of(std::move(workload), request.default_namespace()));
    const std::string name =
        absl::StrCat(blueprint.kind_name(), " ", blueprint.FullName());
    if (!names.insert(name).second) return Invalid(name, " is given twice");
    if (namespaces.insert(blueprint.ns()).second &&
        view.objects().Count(Kind::kNamespace) > 0)
      RETURN_IF_ERROR(CheckNamespace(view.objects(), blueprint.ns()));
    pods += blueprint.replicas().value_or(1);
    blueprints.push_back(std::move(blueprint));
  }
  RETURN_IF_ERROR(CheckLimit(pods, kMaxPods, "pod"));
  return blueprints;
}

// A pod that found no node may have been waiting for a later one. Time passes
// only when nothing else can happen.
void RunAll(const std::vector<std::unique_ptr<Rollout>>& rollouts) {
  const auto advance = [&](Resort resort) {
    bool progress = false;
    for (const auto& rollout : rollouts) progress |= rollout->Advance(resort);
    return progress;
  };
  while (advance(Resort::kPreemption) ||
         advance(Resort::kPreemptionOrWaiting)) {
  }
}

}  // namespace

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(auto claims, ApplyObjects(view, request));
  const bool assume_claims = !claims.empty() && LacksStorage(view.objects());
  if (assume_claims) claims.clear();
  ASSIGN_OR_RETURN(const std::vector<Blueprint> blueprints,
                   ReadBlueprints(view, request, assume_claims));
  CountReservationsAsBound(view.index());

  v1::SimulateResponse response;
  Remarks overall;
  RETURN_IF_ERROR(ApplyWhatIfs(request, view, overall, response));
  if (blueprints.empty() && response.changes().empty())
    return Invalid("there is nothing to simulate: no workload or what-if");
  ASSIGN_OR_RETURN(const std::vector<Symbol> keys,
                   TopologyKeys(request.topology_keys(), view.nodes()));
  for (const Symbol& key : keys) response.add_topology_keys(key.str());

  Simulation simulation{view, Quotas(view.objects())};
  Remarks about_claims;
  for (k8s::PersistentVolumeClaim& claim : claims) {
    const absl::Status created =
        CreateClaim(view, simulation.quotas, std::move(claim), about_claims);
    if (!created.ok()) about_claims.Note(AsSentence(created.message()));
  }
  std::vector<std::vector<PodPtr>> pods = PodsOf(view, blueprints);
  std::vector<std::unique_ptr<Rollout>> rollouts;
  int64_t total = 0;
  for (size_t i = 0; i < blueprints.size(); ++i) {
    RETURN_IF_ERROR(view.CheckStopped());
    ASSIGN_OR_RETURN(
        rollouts.emplace_back(),
        Rollout::Begin(blueprints[i], std::move(pods[i]), simulation,
                       i == 0 ? about_claims : Remarks(),
                       request.has_explain() ? &request.explain() : nullptr,
                       kMaxPods - total));
    total += rollouts.back()->size();
  }
  RunAll(rollouts);

  // A rollout has seen to the victims that were its own.
  std::vector<PodPtr> victims = simulation.victims;
  std::erase_if(victims, [&](const PodPtr& victim) {
    return std::ranges::any_of(blueprints, [&](const Blueprint& blueprint) {
      return blueprint.Owns(*victim);
    });
  });
  RETURN_IF_ERROR(ReplaceVictims(victims, view, overall, response));
  // A replacement may be the neighbour that a pod was waiting for.
  if (!victims.empty()) RunAll(rollouts);
  for (const auto& rollout : rollouts)
    RETURN_IF_ERROR(rollout->Finish(keys, request.headroom(), response));
  overall.WriteTo(response);
  RETURN_IF_ERROR(view.CheckStopped());
  return response;
}

}  // namespace lodestone
