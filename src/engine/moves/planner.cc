#include "engine/moves/planner.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/moves/bystanders.h"
#include "engine/moves/running_pod.h"
#include "index/savepoint.h"
#include "index/topology.h"
#include "rules/framework/counted.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/first_reasons.h"
#include "rules/framework/skew.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

// For one pod, when the best nodes would each harm another pod.
constexpr int kMaxDestinations = 16;

std::vector<absl::string_view> RulesOf(const Misfit& misfit) {
  std::vector<absl::string_view> names;
  for (const auto& [rule, reason] : misfit.broken) {
    if (names.empty() || names.back() != rule->name)
      names.push_back(rule->name);
  }
  if (names.empty()) names.emplace_back("Preferences");
  return names;
}

// The spread constraints that are, or once were, required of the pod.
std::vector<const SpreadConstraint*> SpreadRulesOf(const CompiledPod& pod) {
  std::vector<const SpreadConstraint*> constraints;
  pod.ForEachCounted([&](const Counted& counted) {
    if (counted.spread && counted.force != Counted::Force::kScore)
      constraints.push_back(counted.spread);
  });
  return constraints;
}

// The best of `nodes`. Of the domains that a spread constraint allows, only the
// emptiest makes sure that no more moves are made than it needs.
NodeId ChooseDestination(Decision& decision, NodeSet nodes) {
  const Decision::Scope scope(decision);
  const CompiledPod& pod = decision.incoming();
  for (const SpreadConstraint* constraint : SpreadRulesOf(pod))
    nodes = TallyOf(pod, *constraint, pod.nodes().all()).Emptiest(nodes);
  return decision.Choose(Findings(std::move(nodes), Details::kOmit)).value();
}

class MovePlanner {
 public:
  MovePlanner(View& view, const Workloads& workloads,
              const MoveOptions& options)
      : view_(view), workloads_(workloads), options_(options) {}

  absl::StatusOr<MovePlan> Run() && {
    CountQuotas(view_.index());
    LiftPassingPods();
    // One move may free the room that another needs.
    for (size_t before = SIZE_MAX; before != plan_.moves.size() && !IsFull();) {
      before = plan_.moves.size();
      plan_.unmended.clear();
      RETURN_IF_ERROR(TryEveryPod());
    }
    std::ranges::sort(plan_.unmended, {}, [](const MovePlan::Unmended& each) {
      return std::tie(each.pod->ns, each.pod->name);
    });
    return std::move(plan_);
  }

 private:
  // Pods of one spec that are in the same domains of its spread constraints.
  // The next is last.
  using Peers = std::vector<PodPtr>;

  bool IsFull() const { return plan_.moves.size() >= options_.max_moves; }
  NodeId NodeOf(const Pod& pod) const {
    return view_.nodes().Find(pod.node_name.view()).value();
  }
  bool Runs(const Pod& pod) const {
    return !pod.terminating && view_.nodes().Find(pod.node_name.view());
  }

  // No pod is moved on account of one that is leaving, or that may never come.
  void LiftPassingPods() {
    Index& index = view_.index();
    passing_.assign(index.held().begin(), index.held().end());
    for (const PodPtr& pod : view_.Pods(
             [](const Pod& each) { return each.terminating && !each.pending; }))
      passing_.push_back(pod.get());
    for (const Pod* pod : passing_) index.Lift(*pod);
  }

  // But a replacement has to fit beside them.
  bool FitsBesidePassingPods(Decision& decision, NodeId node) {
    const Savepoint with(view_.index());
    for (const Pod* pod : passing_) {
      if (pod->node_name == view_.nodes()[node].name ||
          InfluenceOf(decision.incoming(), AllRules(), *pod).hinders)
        view_.index().PutBack(*pod);
    }
    return decision.Fits(AllRules(), node);
  }

  // The pods that its spread constraints count in the pod's domains.
  int64_t CrowdingOf(const Pod& pod) {
    const Decision decision = view_.Decide(pod);
    int64_t count = 0;
    for (const SpreadConstraint* constraint :
         SpreadRulesOf(decision.incoming()))
      count += TallyOf(decision.incoming(), *constraint, view_.nodes().all())
                   .CountAround(NodeOf(pod));
    return count;
  }

  bool MayMisfit(const Pod& pod) const {
    if (!Runs(pod) || !pod.spec->invalid.empty() || !options_.wanted(pod))
      return false;
    return HasRules(view_, pod, NodeOf(pod)) || repelling_;
  }

  std::vector<Peers> FindMisfits() {
    std::vector<Peers> groups;
    absl::flat_hash_map<std::pair<Interned<PodSpec>, std::vector<DomainId>>,
                        size_t>
        known;
    for (const PodPtr& pod :
         view_.Pods([&](const Pod& each) { return MayMisfit(each); })) {
      if (!view_.CheckStopped().ok()) break;
      view_.Tick();
      if (Misfit::Of(view_, *pod).empty() || !options_.is_due(*pod)) continue;
      const Decision decision = view_.Decide(*pod);
      std::vector<DomainId> domains;
      for (const SpreadConstraint* constraint :
           SpreadRulesOf(decision.incoming()))
        domains.push_back(view_.nodes()
                              .topology(constraint->topology_key)
                              .DomainOf(NodeOf(*pod)));
      const auto [entry, is_new] =
          known.try_emplace({pod->spec, std::move(domains)}, groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(pod);
    }
    // As a ReplicaSet scales down: those that are not ready go first, and then
    // the youngest.
    for (Peers& peers : groups)
      std::ranges::stable_sort(peers, {}, [](const PodPtr& pod) {
        return std::pair(!pod->IsReady(), pod->created);
      });
    return groups;
  }

  // The fullest domain always goes first, which a spread constraint needs for
  // the fewest moves.
  absl::Status TryEveryPod() {
    std::vector<Peers> groups = FindMisfits();
    std::priority_queue<std::pair<int64_t, int64_t>> turns;
    for (int64_t i = 0; i < std::ssize(groups); ++i)
      turns.emplace(CrowdingOf(*groups[i].back()), -i);
    while (!turns.empty() && !IsFull()) {
      RETURN_IF_ERROR(view_.CheckStopped());
      const auto [crowding, rank] = turns.top();
      turns.pop();
      Peers& peers = groups[-rank];
      const int64_t now = CrowdingOf(*peers.back());
      if (now >= crowding) {
        TryToMove(peers.back());
        peers.pop_back();
      }
      if (!peers.empty()) turns.emplace(now, rank);
    }
    return view_.CheckStopped();
  }

  void TryToMove(const PodPtr& pod) {
    view_.Tick();
    const Misfit misfit = Misfit::Of(view_, *pod);
    if (misfit.empty()) return;
    std::string why = workloads_.WhyUnmovable(*pod);
    if (why.empty()) why = MoveOrSayWhyNot(pod, misfit);
    if (!why.empty() && !misfit.broken.empty())
      plan_.unmended.push_back({pod, RulesOf(misfit), std::move(why)});
  }

  // Empty if the pod was moved.
  std::string MoveOrSayWhyNot(const PodPtr& pod, const Misfit& misfit) {
    const Replacement replacement = view_.replacements().For(*pod);
    if (std::string why = WhyNotReplaced(view_.objects(), *pod, replacement);
        !why.empty())
      return why;
    Decision decision = view_.Decide(*replacement.pod);
    const Findings better = FindBetterNodes(decision, NodeOf(*pod), misfit);
    if (better.passed().empty())
      return misfit.broken.empty() ? "no node is better" : WhyNoNode(decision);
    if (!bystanders_)
      bystanders_.emplace(
          view_, view_.Pods([&](const Pod& each) { return Runs(each); }));

    std::string why = "no node is better";
    NodeSet left = better.Preferred() - options_.avoided;
    for (int i = 0; i < kMaxDestinations && !left.empty(); ++i) {
      const NodeId to = ChooseDestination(decision, left);
      left.Erase(to);
      if (!FitsBesidePassingPods(decision, to)) {
        if (i == 0)
          why =
              "pods that are terminating or nominated are in the replacement's "
              "way";
        continue;
      }
      const Bystanders::Effect effect = bystanders_->EffectOf(*pod, to);
      if (effect.harmed) {
        if (i == 0)
          why = absl::StrCat("a move would break a rule of ",
                             effect.harmed->FullName());
      } else if (!misfit.broken.empty() ||
                 better.shortfall(to) + effect.shortfall < misfit.shortfall) {
        plan_.moves.push_back({pod, view_.nodes()[to].name, RulesOf(misfit),
                               replacement.assumption});
        Replace(*pod, *replacement.pod, view_.nodes()[to].name);
        return "";
      }
    }
    return why;
  }

  void Replace(const Pod& pod, const Pod& replacement, const Symbol& to) {
    auto moved = std::make_shared<Pod>(replacement);
    moved->node_name = to;
    moved->created = pod.created;
    RefundQuotas(view_.index(), pod);
    ChargeQuotas(view_.index(), *moved).IgnoreError();  // It was checked.
    view_.index().Upsert(moved);
    const PodSpec& before = *pod.spec;
    const PodSpec& after = *moved->spec;
    if (before.terms == after.terms && before.spread == after.spread &&
        before.own_rules == after.own_rules) {
      bystanders_->NoteMoved(pod.On(to));
    } else {
      bystanders_.reset();
    }
  }

  // The pods of one spec get the same answer, which takes long to find.
  std::string WhyNoNode(Decision& decision) {
    auto& [moves, why] = why_no_node_[decision.incoming().pod().spec];
    if (!why.empty() && moves == plan_.moves.size()) return why;
    moves = plan_.moves.size();
    const Findings findings = decision.Check(AllRules(), view_.nodes().all());
    const std::vector<Reason> unjudged = findings.UnjudgedOn(findings.passed());
    return why = unjudged.empty() ? "no node would take the replacement: " +
                                        CountByCause(findings)
                                  : "the replacement cannot be judged: " +
                                        unjudged.front().Message();
  }

  View& view_;
  const Workloads& workloads_;
  const MoveOptions& options_;
  // Whether a pod with no rule of its own may break another's anti-affinity.
  const bool repelling_ = view_.index().terms().size() > 0;
  std::vector<const Pod*> passing_;
  // Made when the first move is in sight.
  std::optional<Bystanders> bystanders_;
  // With the number of moves that had been made by then.
  absl::flat_hash_map<Interned<PodSpec>, std::pair<size_t, std::string>>
      why_no_node_;
  MovePlan plan_;
};

}  // namespace

absl::StatusOr<MovePlan> PlanMoves(View& view, const Workloads& workloads,
                                   const MoveOptions& options) {
  return MovePlanner(view, workloads, options).Run();
}

}  // namespace lodestone
