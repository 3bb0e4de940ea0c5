#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "engine/moves/planner.h"
#include "insight/audit/violations.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/scope.h"
#include "workloads/caveats.h"

namespace lodestone {

absl::StatusOr<v1::RebalanceResponse> Rebalance(
    View& view, const v1::RebalanceRequest& request) {
  ASSIGN_OR_RETURN(const Scope scope,
                   Scope::Of(request.scope(), view.objects()));
  v1::RebalanceResponse response;
  response.set_version_note(view.index().features().VersionNote());
  view.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    const auto& pod = static_cast<const Pod&>(*object);
    if (!pod.pending && !pod.terminating && scope.Contains(pod))
      response.set_pod_count(response.pod_count() + 1);
  });
  ASSIGN_OR_RETURN(
      const MovePlan plan,
      PlanMoves(view, Workloads(view), {.wanted = [&](const Pod& pod) {
                  return scope.Contains(pod);
                }}));
  Caveats caveats;
  for (const Move& move : plan.moves) {
    if (!move.assumption.empty())
      caveats.NoteAbout(WorkloadOf(*move.pod), move.assumption);
    v1::RebalanceResponse::Move& entry = *response.add_moves();
    entry.set_pod(move.pod->FullName());
    entry.set_subject(WorkloadOf(*move.pod));
    entry.set_from(move.pod->node_name.str());
    entry.set_to(move.to.str());
    for (const absl::string_view rule : move.rules)
      entry.add_rules(std::string(rule));
    entry.set_opted_in(move.pod->spec->eviction.rebalance);
  }
  caveats.WriteNotes(*response.mutable_notes());

  std::map<std::tuple<std::string, std::vector<absl::string_view>, std::string>,
           std::vector<std::string>>
      unmended;
  for (const auto& [pod, rules, why] : plan.unmended)
    unmended[{WorkloadOf(*pod), rules, why}].push_back(pod->FullName());
  for (const auto& [key, pods] : unmended) {
    const auto& [subject, rules, why] = key;
    v1::RebalanceResponse::Unmended& entry = *response.add_unmended();
    entry.set_subject(subject);
    for (const absl::string_view rule : rules)
      entry.add_rules(std::string(rule));
    entry.set_why(why);
    entry.mutable_pods()->Add(pods.begin(), pods.end());
  }
  AddVerdict(plan.moves.empty() && plan.unmended.empty() ? Verdict::kPass
                                                         : Verdict::kFail,
             response);
  return response;
}

}  // namespace lodestone
