#include "insight/explanation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "extender/trial.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

void AddReason(const Findings::Rejection& rejection, NodeId node,
               std::vector<Explanation::Reason>& reasons) {
  const std::string& detail = rejection.details.at(node);
  const auto same = std::ranges::find(reasons, rejection.message,
                                      &Explanation::Reason::message);
  if (same == reasons.end()) {
    reasons.push_back({rejection.rule->name, rejection.message, detail,
                       rejection.remedy == Remedy::kEviction});
  } else if (!absl::StrContains(same->detail, detail)) {
    absl::StrAppend(&same->detail, "; ", detail);
  }
}

std::vector<std::string> NotesOn(const Subject& subject) {
  std::vector<std::string> notes;
  if (subject.spec().gated) {
    notes.emplace_back(
        "The pod has scheduling gates, and is not scheduled until they are "
        "removed.");
  }
  if (subject.pod.claims) {
    notes.emplace_back(
        "Not evaluated, as only kube-scheduler can: where late-binding claims "
        "can be provisioned, attach limits, access modes and the zone labels "
        "of volumes.");
  }
  if (subject.spec().has_resource_claims) {
    notes.emplace_back(
        "Not evaluated, as only kube-scheduler can: resource claims.");
  }
  if (const absl::Status scorable = CheckScorable(subject); !scorable.ok()) {
    notes.push_back(
        absl::StrCat("Scheduling fails whenever several nodes fit, because ",
                     scorable.message(), "."));
  }
  return notes;
}

}  // namespace

Explanation Explain(Index& index, const Profile& profile, const Pod& pod,
                    absl::Time now) {
  // A running pod's nodeName is where it went, not something that it asked for.
  Pod pending = pod;
  const Pod* known = index.FindPod(pod.ns, pod.name);
  if (known && known->node_name == pod.node_name) pending.node_name = Symbol();

  const NodeTable& nodes = index.nodes();
  Trial trial(index, profile, pending, now);
  const Findings findings =
      trial.Check(AllRules(), nodes.all(), Details::kKeep);

  std::vector<NodeId> order = nodes.all().ToVector();
  std::sort(order.begin(), order.end(),
            [&](NodeId a, NodeId b) { return nodes[a].name < nodes[b].name; });
  Explanation explanation{.notes = NotesOn(trial.subject())};
  explanation.nodes.reserve(order.size());
  absl::flat_hash_map<NodeId, Explanation::NodeVerdict*> verdicts;
  for (const NodeId node : order) {
    verdicts[node] = &explanation.nodes.emplace_back(
        Explanation::NodeVerdict{nodes[node].node});
  }

  for (const Findings::Rejection& rejection : findings.rejections()) {
    for (const NodeId node : rejection.nodes)
      AddReason(rejection, node, verdicts[node]->reasons);
  }
  const std::vector<NodeId> feasible = findings.passed().ToVector();
  for (const NodeId node : feasible)
    verdicts[node]->shortfall = findings.shortfall(node);
  RunScores(trial.subject(), feasible,
            [&](const Rule& rule, absl::Span<const int64_t> scores) {
              for (size_t i = 0; i < feasible.size(); ++i) {
                Explanation::NodeVerdict& verdict = *verdicts[feasible[i]];
                verdict.scores.push_back({rule.name, scores[i]});
                verdict.total += scores[i];
              }
            });
  if (!feasible.empty()) {
    explanation.choice = nodes[BestNode(trial.subject(), findings)].name.str();
  }
  return explanation;
}

}  // namespace lodestone
