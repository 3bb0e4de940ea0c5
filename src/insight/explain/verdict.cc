#include "insight/explain/verdict.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "base/text.h"
#include "engine/decision.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "index/savepoint.h"
#include "insight/advice/fixes.h"
#include "insight/explain/explanation.h"
#include "insight/explain/notes.h"
#include "insight/gangs.h"
#include "insight/outcome.h"
#include "insight/placement.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/framework/findings.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// Says which volume each claim that waits for the pod would get.
void NoteVolumes(const Decision& decision, const std::string& node,
                 Caveats& caveats) {
  for (const ObjectPtr& object :
       decision.Takes(decision.incoming().nodes().Find(node).value())) {
    if (object->kind != Kind::kPersistentVolume) continue;
    const auto& volume = static_cast<const Volume&>(*object);
    const std::string which =
        volume.imagined ? absl::StrCat("a new volume of the StorageClass ",
                                       volume.shape.storage_class.view())
                        : "the volume " + volume.name;
    caveats.Note(absl::StrCat("On ", node, ", the claim ",
                              volume.claim_ref.value().name.view(), " gets ",
                              which, "."));
  }
}

// Where the gang fits, the pod is then judged beside the rest of it.
void ApplyGang(View& view, const Pod& pod, const GangVerdict& gang,
               std::vector<std::string>& obstacles, Caveats& caveats) {
  if (!gang.judged) return caveats.NotJudged(gang.text);
  if (!gang.placement) return obstacles.push_back(gang.text);
  caveats.Note(gang.text);
  caveats.NotJudged(gang.placement->unjudged);
  if (!gang.placement->victims.empty()) return;
  for (const auto& [member, node] : gang.placement->gang) {
    if (member->name != pod.name) Reserve(view, *member, node);
  }
}

}  // namespace

Outcome OutcomeOf(const Placement& placement) {
  if (placement.wait > absl::ZeroDuration()) return Outcome::kFitsLater;
  return placement.victims.empty() ? Outcome::kFits
                                   : Outcome::kFitsByPreemption;
}

absl::Status WriteVerdict(View& view, const Pod& pod, Candidates candidates,
                          const v1::ExplainRequest& how,
                          std::vector<std::string> obstacles, Caveats& caveats,
                          v1::ExplainResponse& response) {
  if (!how.node().empty()) {
    const std::optional<NodeId> node = view.nodes().Find(how.node());
    if (!node)
      return absl::NotFoundError(
          absl::StrCat("there is no node ", Quoted(how.node())));
    candidates.nodes = NodeSet::Of(*node);
  }
  response.set_pod(pod.FullName());
  for (std::string& note : NotesOn(view, pod)) caveats.Note(std::move(note));
  const std::optional<GangVerdict> gang =
      JudgeGang(view, pod, Resort::kPreemption,
                how.omit_nodes() || how.omit_details() ? nullptr : &response);
  const Savepoint with_gang(view.index());
  if (gang) ApplyGang(view, pod, *gang, obstacles, caveats);

  const bool counts_only =
      how.omit_details() || (how.omit_nodes() && how.omit_summary());
  Decision decision = view.Decide(pod);
  const Explanation explanation(
      decision, candidates.rules, candidates.nodes,
      counts_only ? Details::kEveryReason : Details::kKeep);
  if (!how.omit_nodes()) explanation.WriteVerdicts(*response.mutable_nodes());

  const Findings& findings = explanation.findings();
  v1::Summary summary;
  explanation.WriteSummary(summary);
  Outcome outcome = Outcome::kFits;
  if (gang && gang->placement && !gang->placement->victims.empty()) {
    outcome = Outcome::kFitsByPreemption;
    gang->placement->WriteTo(*summary.mutable_eventually());
    summary.mutable_eventually()->set_pod(pod.FullName());
  } else if (!findings.passed().empty()) {
    caveats.NotJudged(findings.UnjudgedOn(findings.passed()));
    if (!summary.best().empty())
      NoteVolumes(decision, summary.best(0).name(), caveats);
  } else if (const auto placement = FindPlacement(
                 view, pod, candidates, Resort::kPreemptionOrWaiting)) {
    outcome = OutcomeOf(*placement);
    placement->WriteTo(*summary.mutable_eventually());
    summary.mutable_eventually()->set_pod(pod.FullName());
    caveats.NotJudged(placement->unjudged);
  } else {
    outcome = Outcome::kFitsNowhere;
  }
  if (!counts_only && !how.omit_summary())
    WriteFixes(view, pod, explanation, summary);
  if (!caveats.all_judged()) outcome = std::max(outcome, Outcome::kNotJudged);
  if (!obstacles.empty()) outcome = Outcome::kBlocked;
  for (std::string& obstacle : obstacles)
    summary.add_obstacles(std::move(obstacle));
  response.set_outcome(NameOf(outcome));
  if (!how.omit_summary()) *response.mutable_summary() = std::move(summary);
  return view.CheckStopped();
}

}  // namespace lodestone
