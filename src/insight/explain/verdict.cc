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
#include "base/text.h"
#include "engine/decision.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "index/savepoint.h"
#include "insight/advice/fixes.h"
#include "insight/explain/explanation.h"
#include "insight/explain/headline.h"
#include "insight/explain/notes.h"
#include "insight/explain/scale_up.h"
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
  if (!gang.judged) return caveats.NotJudged("gang", gang.text);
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

// How many of the members that wait get a node with the fix.
int MembersPlacedWith(const Fix& fix, View& view, const Pod& pod) {
  const Savepoint tried(view.index());
  if (!fix.ApplyToCluster(view)) return 0;
  const PodEdit edit = fix.Edit();
  const auto& members = view.index().gangs().Of(pod).pending;
  for (const Pod* member : std::vector(members.begin(), members.end()))
    view.index().Upsert(Edited(*member, edit));
  const std::optional<GangVerdict> gang =
      JudgeGang(view, *Edited(pod, edit), Fallback::kNone);
  return gang && gang->placement
             ? static_cast<int>(gang->placement->assignments.size())
             : 0;
}

void Advise(View& view, const Pod& pod, const Explanation& explanation,
            const std::optional<GangVerdict>& gang, const ScaleUp& scale_up,
            const Context& context, v1::Summary& summary) {
  std::vector<Fix>* const of_workload = context.of_workload;
  std::vector<Fix> fixes;
  if (scale_up.outcome != Outcome::kFitsAfterScaleUp)
    fixes = FindFixes(view, pod, explanation, of_workload != nullptr);
  const bool gang_fails = gang && gang->judged && !gang->placement;
  // The pod fits alone, so the search had nothing to change.
  if (gang_fails && !explanation.findings().passed().empty()) {
    if (auto fix = FindNodeToAdd(view, pod, explanation))
      fixes.push_back(*std::move(fix));
  }
  int members = 0;
  if (gang_fails && !of_workload) {
    members = std::max(
        static_cast<int>(view.index().gangs().Of(pod).pending.size()), 1);
    TryOnAllPods(
        0, members,
        [&](const Fix& fix) { return MembersPlacedWith(fix, view, pod); },
        fixes);
  }
  if (context.supply) scale_up.Revise(*context.supply, fixes);
  WriteFixes(fixes, members, summary);
  if (of_workload) *of_workload = std::move(fixes);
}

// Nothing shows that a loop serves a gang of the default scheduler. Unless
// there is a plan to show for it, its pods are judged as that scheduler would.
Decision DecideWithGang(View& view, const Pod& pod,
                        const std::optional<GangVerdict>& gang,
                        EngineOptions& options) {
  options = view.options();
  if (gang && gang->is_incomplete &&
      pod.spec->scheduler_name == "default-scheduler")
    options.assumes_gangs = false;
  const Decider decider = view.decider();
  return Decider{decider.index, decider.demands, options, decider.now}(pod);
}

}  // namespace

Outcome OutcomeOf(const Placement& placement) {
  if (placement.wait > absl::ZeroDuration()) return Outcome::kFitsLater;
  return placement.victims.empty() && placement.leaving.empty()
             ? Outcome::kFits
             : Outcome::kFitsByPreemption;
}

void AddVerdictOfOutcome(const Caveats::Sentences& allow,
                         v1::ExplainResponse& response) {
  const Verdict verdict = VerdictOf(OutcomeNamed(response.outcome()));
  const bool is_waived = verdict == Verdict::kWarn &&
                         !response.not_judged().empty() &&
                         IsWaived(response, allow);
  AddVerdict(is_waived ? Verdict::kPass : verdict, response);
}

absl::Status WriteVerdict(View& view, const Pod& pod, Candidates candidates,
                          const v1::ExplainRequest& how,
                          std::vector<std::string> obstacles, Caveats& caveats,
                          v1::ExplainResponse& response,
                          const Context& context) {
  if (!how.node().empty()) {
    const std::optional<NodeId> node = view.nodes().Find(how.node());
    if (!node)
      return absl::NotFoundError(
          absl::StrCat("there is no node ", Quoted(how.node())));
    candidates.nodes = NodeSet::Of(*node);
  }
  response.set_pod(pod.FullName());
  if (!obstacles.empty())
    response.set_stage(
        NameOf(pod.node_name.empty() ? Stage::kConsidered : Stage::kStarted));
  for (std::string& note : NotesOn(view, pod)) caveats.Note(std::move(note));
  const std::optional<GangVerdict> gang =
      JudgeGang(view, pod, Fallback::kPreemption,
                how.omit_nodes() || how.omit_details() ? nullptr : &response);
  const std::optional<Placement> placement =
      gang ? gang->placement
           : FindPlacement(view, pod, candidates,
                           Fallback::kPreemptionOrWaiting);
  const bool lacks_node = !placement && obstacles.empty() &&
                          (!gang || (gang->judged && !gang->is_incomplete));
  const ScaleUp scale_up = lacks_node && context.supply && how.node().empty()
                               ? ScaleUp::For(view, *context.supply, pod)
                               : ScaleUp();
  const Savepoint with_gang(view.index());
  if (gang) ApplyGang(view, pod, *gang, obstacles, caveats);

  const bool counts_only =
      how.omit_details() || (how.omit_nodes() && how.omit_summary());
  EngineOptions options;
  Decision decision = DecideWithGang(view, pod, gang, options);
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
    caveats.Lacks(view.objects(), Kind::kPod);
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
  if (findings.passed().empty() && !how.omit_summary())
    WriteHeadline(decision, candidates.rules, explanation, !counts_only,
                  summary);
  if (findings.passed().empty() && response.stage().empty())
    response.set_stage(NameOf(Stage::kGivenNode));
  // It would speak of one node as if that were all.
  if (!how.node().empty()) summary.clear_headline();
  if (!counts_only && !how.omit_summary() && !only_waits)
    Advise(view, pod, explanation, gang, scale_up, context, summary);
  if (!caveats.all_judged()) outcome = std::max(outcome, Outcome::kNotJudged);
  if (!obstacles.empty()) {
    outcome = Outcome::kBlocked;
    summary.set_headline(obstacles.front());
  }
  if (response.stage().empty() && !obstacles.empty())
    response.set_stage(NameOf(Stage::kGivenNode));
  for (std::string& obstacle : obstacles)
    summary.add_obstacles(std::move(obstacle));
  response.set_outcome(NameOf(outcome));
  if (!how.omit_summary()) *response.mutable_summary() = std::move(summary);
  scale_up.WriteTo(caveats, response);
  return view.CheckStopped();
}

}  // namespace lodestone
