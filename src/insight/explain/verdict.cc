#include "insight/explain/verdict.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/symbol.h"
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
void NoteVolumes(Decision& decision, const std::string& node,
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
  if (OutcomeOf(*gang.placement) != Outcome::kFits) return;
  for (const auto& [member, node, victims] : gang.placement->assignments) {
    if (member->name != pod.name)
      view.Decide(*member).Assume(view.nodes().Find(node.view()).value());
  }
}

// Says for what room is held. A nominee's is in no rule's reason, as
// kube-scheduler's has none for it.
void NoteHeldRoom(View& view, const Pod& pod, Decision& decision,
                  const Candidates& candidates, const Findings& findings,
                  Caveats& caveats) {
  Index& index = view.index();
  if (const size_t own = index.gangs().Of(pod).held.size(); own > 0)
    caveats.Note(absl::StrCat("Room is held for ", Several(own, "member"),
                              " of the pod's gang."));
  if (!findings.passed().empty()) return;
  for (const NodeId node : index.nodes().ByName(candidates.nodes)) {
    const auto nominees = index.nominees().find(index.nodes()[node].name);
    if (nominees == index.nominees().end()) continue;
    std::vector<const Pod*> others = nominees->second;
    std::erase_if(others, [&](const Pod* other) {
      return other->FullName() == pod.FullName() || index.FindAssumed(*other);
    });
    SortByImportance(others);
    const Savepoint without(index);
    for (const Pod* other : others) index.Erase(*other);
    if (!others.empty() && decision.Fits(candidates.rules, node))
      return caveats.Note(absl::StrCat(
          "The pod would fit on ", index.nodes()[node].name.view(),
          ", but room there is held for ", others.front()->FullName(),
          ", which is nominated to it."));
  }
}

}  // namespace

Outcome OutcomeOf(const Placement& placement) {
  if (placement.wait > absl::ZeroDuration()) return Outcome::kFitsLater;
  return placement.victims.empty() && placement.leaving.empty()
             ? Outcome::kFits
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
      JudgeGang(view, pod, Fallback::kPreemption,
                how.omit_nodes() || how.omit_details() ? nullptr : &response);
  const std::optional<Placement> placement =
      gang ? gang->placement
           : FindPlacement(view, pod, candidates,
                           Fallback::kPreemptionOrWaiting);
  const Savepoint with_gang(view.index());
  if (gang) ApplyGang(view, pod, *gang, obstacles, caveats);

  const bool counts_only =
      how.omit_details() || (how.omit_nodes() && how.omit_summary());
  Decision decision = view.Decide(pod);
  const Explanation explanation(
      decision, candidates.rules, candidates.nodes,
      counts_only ? Details::kEveryReason : Details::kKeep,
      placement ? view.nodes().Find(placement->node.view()) : std::nullopt);
  if (!how.omit_nodes()) explanation.WriteVerdicts(*response.mutable_nodes());

  const Findings& findings = explanation.findings();
  v1::Summary summary;
  explanation.WriteSummary(summary);
  NoteHeldRoom(view, pod, decision, candidates, findings, caveats);
  Outcome outcome = placement                   ? OutcomeOf(*placement)
                    : findings.passed().empty() ? Outcome::kFitsNowhere
                                                : Outcome::kFits;
  if (outcome == Outcome::kFits) {
    caveats.NotJudged(findings.UnjudgedOn(findings.passed()));
    if (!summary.best().empty())
      NoteVolumes(decision, summary.best(0).name(), caveats);
  } else if (placement) {
    placement->WriteTo(*summary.mutable_eventually());
    summary.mutable_eventually()->set_pod(pod.FullName());
    caveats.NotJudged(placement->unjudged);
    if (!placement->leaving.empty())
      caveats.Note(absl::StrCat("A preemption is under way: ",
                                Several(placement->leaving.size(), "victim"),
                                " must finish terminating first."));
  }
  // A pod that has preempted already needs only to wait.
  const bool only_waits =
      placement && !placement->leaving.empty() && placement->victims.empty();
  if (!counts_only && !how.omit_summary() && !only_waits)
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
