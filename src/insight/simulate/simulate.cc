#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "index/savepoint.h"
#include "insight/advice/fix.h"
#include "insight/capacity/node_supply.h"
#include "insight/capacity/searches.h"
#include "insight/explain/verdict.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/simulate/harm.h"
#include "insight/simulate/simulator.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// Trying a fix takes a whole run. All trials together may place this many pods,
// and each run counts for some more.
constexpr int64_t kPodsForFixes = 30'000;
constexpr int64_t kPodsForRun = 300;

// How many pods of the workload get a node with the fix. None do, as far as
// advice goes, if that costs another workload any.
int PlacedWith(const Fix& fix, int workload,
               const v1::SimulateResponse& without, Variation variation,
               Simulator& simulator) {
  variation.fix = &fix;
  variation.fixed_workload = workload;
  const Savepoint tried(simulator.view().index());
  const auto with = simulator.Run(variation);
  if (!with.ok() || with->results().empty() ||
      Harm::Of(*with).stranded > Harm::Of(without).stranded)
    return 0;
  for (int i = 0; i < without.results_size(); ++i) {
    if (with->results(i).placed_count() < without.results(i).placed_count())
      return 0;
  }
  return with->results(workload).placed_count();
}

// Such as uncordoning the node whose drain is asked about. `view` is as it was
// before the what-ifs.
bool UndoesWhatIf(const View& view, const Fix& fix) {
  return std::ranges::any_of(fix.changes, [&](const Change& change) {
    const std::optional<NodeId> id = view.nodes().Find(change.node.view());
    if (!change.mend || !id) return false;
    Node mended = *view.nodes()[*id].node;
    change.mend(mended);
    return mended == *view.nodes()[*id].node;
  });
}

bool UsesNewNodes(const v1::SimulateResponse& response) {
  return !response.new_nodes().empty() ||
         std::ranges::any_of(response.outages(), [](const auto& outage) {
           return !outage.new_nodes().empty();
         });
}

absl::StatusOr<v1::SimulateResponse> RunAndTryFixes(Simulator& simulator) {
  View& view = simulator.view();
  NodeSupply supply(view, simulator.request(), simulator.blueprints());
  Variation variation{
      .supply = !simulator.request().no_scale_up() && MayHavePools(view)
                    ? &supply
                    : nullptr,
      .advises = true};
  const auto run = [&] {
    const Savepoint ran(view.index());
    return simulator.Run(variation);
  };
  ASSIGN_OR_RETURN(v1::SimulateResponse response, run());
  // The pods that wait already would take new nodes too, and count against the
  // same limits.
  if (UsesNewNodes(response) &&
      !view.Pods([](const Pod& pod) { return pod.pending != nullptr; })
           .empty()) {
    variation.pending_first = true;
    ASSIGN_OR_RETURN(response, run());
  }
  if (supply.ran_out())
    return absl::ResourceExhaustedError(
        absl::StrCat("more than ", Several(kMaxNewNodes, "node"),
                     " would be added, which is the limit"));
  int64_t last_tick = view.ticks() + kPodsForFixes;
  for (int i = 0; i < std::ssize(simulator.fixes()); ++i) {
    std::vector<Fix> fixes = simulator.fixes()[i];
    if (fixes.empty()) continue;
    std::erase_if(fixes,
                  [&](const Fix& fix) { return UndoesWhatIf(view, fix); });
    v1::SimulateResponse::Result& result = *response.mutable_results(i);
    const auto trial = [&](const Fix& fix) -> std::optional<int> {
      last_tick -= kPodsForRun;
      if (view.ticks() > last_tick) return std::nullopt;
      return PlacedWith(fix, i, response, variation, simulator);
    };
    TryOnAllPods(result.placed_count(), result.placements_size(), trial, fixes);
    WriteFixes(std::move(fixes), result.placements_size(),
               *result.mutable_why_not());
    if (i >= response.explanations_size()) continue;
    v1::ExplainResponse& explanation = *response.mutable_explanations(i);
    *explanation.mutable_workload() = result;
    if (explanation.has_summary())
      *explanation.mutable_summary()->mutable_fixes() =
          result.why_not().fixes();
  }
  RETURN_IF_ERROR(view.CheckStopped());
  return response;
}

absl::StatusOr<v1::SimulateResponse> RunOrSearch(
    View& view, const v1::SimulateRequest& request) {
  if (!request.grow().empty() && !request.shrink().empty())
    return Invalid("give either grow or shrink, not both");
  if (!request.replace().empty() && !request.shrink().empty())
    return Invalid("give either replace or shrink, not both");
  if (request.surge() < 0) return Invalid("surge: is negative");
  ASSIGN_OR_RETURN(Simulator simulator, Simulator::Prepare(view, request));
  if (!request.grow().empty()) return FindNodesToAdd(simulator);
  if (!request.shrink().empty()) return FindNodesToRemove(simulator);
  return RunAndTryFixes(simulator);
}

void WriteOverallVerdict(const v1::SimulateRequest& request,
                         v1::SimulateResponse& response) {
  Harm harm = Harm::Of(response);
  // Only `grow` is asked to find room for the pods that were pending already,
  // and they never fail a release.
  if (request.grow().empty() || !request.workloads().empty()) harm.pending = 0;
  response.set_pods_without_node(harm.PodsWithoutNode());
  AddVerdict(Verdict::kPass, response);
  const auto is_waived = [&](const auto& answer) {
    return IsWaived(answer, request.allow());
  };
  if (!is_waived(response) ||
      !std::ranges::all_of(response.results(), is_waived) ||
      harm.drain_obstacles > 0 || harm.lost > 0 || !harm.OutagesLoseNothing())
    AddVerdict(Verdict::kWarn, response);
  if (harm.PodsWithoutNode() > 0 || harm.violations > 0 || harm.is_stuck)
    AddVerdict(Verdict::kFail, response);
  for (v1::ExplainResponse& explanation : *response.mutable_explanations()) {
    AddVerdictOfOutcome(request.allow(), explanation);
    *explanation.mutable_new_nodes() = response.new_nodes();
  }
  Outcome outcome = harm.PodsWithoutNode() > 0 ? Outcome::kFitsNowhere
                    : harm.is_stuck            ? Outcome::kBlocked
                    : harm.not_judged > 0      ? Outcome::kNotJudged
                    : request.grow().empty() && UsesNewNodes(response)
                        ? Outcome::kFitsAfterScaleUp
                        : Outcome::kFits;
  for (const auto& result : response.results())
    outcome = std::max(outcome, OutcomeNamed(result.outcome()));
  response.set_outcome(NameOf(outcome));
}

}  // namespace

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(v1::SimulateResponse response, RunOrSearch(view, request));
  WriteOverallVerdict(request, response);
  response.set_version_note(view.index().features().VersionNote());
  return response;
}

}  // namespace lodestone
