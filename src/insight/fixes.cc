#include "insight/fixes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "extender/trial.h"
#include "insight/concessions.h"
#include "insight/verdict.h"

namespace lodestone {
namespace {

using Plan = std::vector<const Concession*>;

constexpr size_t kMaxTargets = 12;
// These bound the trials of one step.
constexpr size_t kMaxEdits = 32;
constexpr size_t kMaxMoves = 256;
// Anything longer is no small change.
constexpr size_t kMaxChanges = 4;
constexpr int kMaxFixes = 4;

// The share of the scarcest of the pod's requests that the node has free.
double RoomFor(const Resources& requests, const NodeState& state) {
  double room = 1;
  const auto consider = [&](const Symbol& name) {
    const int64_t request = requests.Get(name);
    if (request <= 0) return;
    const int64_t free =
        state.allocatable.Get(name) - state.used.requests.Get(name);
    room = std::min(room,
                    static_cast<double>(free) / static_cast<double>(request));
  };
  for (const Symbol* name :
       {&CpuName(), &MemoryName(), &EphemeralStorageName()}) {
    consider(*name);
  }
  for (const auto& [name, amount] : requests.extended) consider(name);
  return room;
}

// Of nodes that fail alike, the roomiest stands for all. Nodes fail alike if
// their messages match, and the details that tell what to change in the pod.
std::vector<std::string> ClosestNodes(const NodeTable& nodes, const Pod& pod,
                                      const Explanation& explanation) {
  using Rank = std::tuple<size_t, double, absl::string_view>;
  std::map<std::string, Rank> best;
  for (const Explanation::NodeVerdict& verdict : explanation.nodes) {
    if (verdict.feasible()) return {};
    std::string likeness;
    for (const Explanation::Reason& reason : verdict.reasons) {
      absl::StrAppend(&likeness, reason.message, "\n",
                      reason.rule == "TaintToleration" ? reason.detail : "");
      if (reason.rule == "NodeAffinity") {
        likeness += reason.detail.substr(0, reason.detail.find(", has "));
      }
    }
    const NodeState& state = nodes[*nodes.Find(verdict.node->name)];
    const Rank rank(verdict.reasons.size(),
                    -RoomFor(pod.spec->demand.requests, state),
                    verdict.node->name);
    Rank& known = best.try_emplace(std::move(likeness), rank).first->second;
    known = std::min(known, rank);
  }
  std::vector<Rank> ranks;
  ranks.reserve(best.size());
  for (const auto& [likeness, rank] : best) ranks.push_back(rank);
  std::ranges::sort(ranks);
  std::vector<std::string> names;
  for (size_t i = std::min(ranks.size(), kMaxTargets); i-- > 0;) {
    names.emplace_back(std::get<absl::string_view>(ranks[i]));
  }
  return names;
}

// Tries plans for one pod and one node.
class Attempt {
 public:
  Attempt(Index& index, const Profile& profile, const Pod& pod, NodeId node,
          absl::Time now)
      : index_(index), profile_(profile), pod_(pod), node_(node), now_(now) {}

  // Takes back what it can of `first` before it turns to `second`.
  std::optional<v1::Summary::Fix> Minimize(
      const std::vector<Concession>& first,
      const std::vector<Concession>& second) {
    Plan plan;
    for (const auto* list : {&first, &second}) {
      for (const Concession& concession : *list) plan.push_back(&concession);
    }
    if (!Fits(plan)) return std::nullopt;
    // Putting a pod back can meet an affinity, so one pass may not be enough.
    for (size_t before = 0; before != plan.size();) {
      before = plan.size();
      for (const Concession* concession : Plan(plan)) {
        Plan without = plan;
        std::erase(without, concession);
        if (Fits(without)) plan = std::move(without);
      }
      if (plan.size() > 2 * kMaxChanges) break;
    }
    if (plan.empty() || plan.size() > kMaxChanges) return std::nullopt;
    return Verify(plan);
  }

 private:
  // Edits a copy of the pod, and lifts the pods that are to move.
  Pod Apply(const Plan& plan, WhatIf& moved) const {
    Pod pod = pod_;
    PodSpec spec = *pod_.spec;
    for (const Concession* concession : plan) {
      if (concession->move) {
        moved.Lift(*concession->move);
      } else {
        concession->edit(pod, spec);
      }
    }
    pod.spec = Interned<PodSpec>::Of(std::move(spec));
    return pod;
  }

  bool Fits(const Plan& plan) {
    WhatIf moved(index_);
    const Pod pod = Apply(plan, moved);
    return Trial(index_, profile_, pod, now_).Fits(AllRules(), node_);
  }

  // `mover`, which is lifted, on the best other node once `pod` has its place.
  // Null if there is none.
  PodPtr Rehouse(const Pod& mover, const Pod& pod) {
    const NodeTable& nodes = index_.nodes();
    WhatIf seated(index_);
    seated.Place(pod.On(nodes[node_].name));
    // Under its own name, the trial would lift it a second time.
    Pod successor = mover;
    successor.name += "#moved";
    successor.uid.clear();
    successor.node_name = Symbol();
    Trial trial(index_, profile_, successor, now_);
    const NodeSet elsewhere =
        nodes.all() - NodeSet::Of(*nodes.Find(mover.node_name.view()));
    const std::optional<NodeId> node =
        ChoiceOf(trial, trial.Check(AllRules(), elsewhere));
    return node ? successor.On(nodes[*node].name) : nullptr;
  }

  // Nothing if the plan would only leave another pod pending instead.
  std::optional<v1::Summary::Fix> Verify(const Plan& plan) {
    v1::Summary::Fix fix;
    const NodeTable& nodes = index_.nodes();
    NodeSet candidates = nodes.all();
    WhatIf moved(index_);
    const Pod pod = Apply(plan, moved);
    for (const Concession* concession : plan) {
      std::string& change = *fix.add_changes();
      change = concession->text;
      if (concession->move && !concession->move->terminating) {
        PodPtr successor = Rehouse(*concession->move, pod);
        if (!successor) return std::nullopt;
        absl::StrAppend(&change, " to ", successor->node_name.view());
        moved.Place(std::move(successor));
      }
      if (concession->local) {
        candidates -= nodes.unschedulable();
        candidates.Insert(node_);
      }
    }
    std::sort(fix.mutable_changes()->begin(), fix.mutable_changes()->end());
    Trial trial(index_, profile_, pod, now_);
    const Findings findings = trial.Check(AllRules(), candidates);
    const std::optional<NodeId> choice = ChoiceOf(trial, findings);
    if (!choice) return std::nullopt;
    fix.set_feasible_count(static_cast<int>(findings.passed().size()));
    fix.set_node_name(nodes[*choice].name.str());
    return fix;
  }

  Index& index_;
  const Profile& profile_;
  const Pod& pod_;
  const NodeId node_;
  const absl::Time now_;
};

}  // namespace

FixSearch::FixSearch(const Index& index, const Profile& profile, const Pod& pod,
                     const Explanation& explanation, absl::Time now)
    : profile_(profile),
      pod_(pod),
      now_(now),
      targets_(ClosestNodes(index.nodes(), pod, explanation)) {}

void FixSearch::Step(Index& index) {
  const std::optional<NodeId> node = index.nodes().Find(targets_.back());
  targets_.pop_back();
  if (!node) return;
  std::vector<Concession> edits;
  std::vector<Concession> moves;
  {
    const Trial trial(index, profile_, pod_, now_);
    edits = EditsFor(trial.subject(), *node);
    moves = MovesFor(trial.subject(), *node);
  }
  if (edits.size() > kMaxEdits) edits.resize(kMaxEdits);
  if (moves.size() > kMaxMoves) moves.clear();

  Attempt attempt(index, profile_, pod_, *node, now_);
  for (auto& fix :
       {attempt.Minimize(moves, edits), attempt.Minimize(edits, moves)}) {
    if (fix) fixes_.push_back(*fix);
  }
}

void FixSearch::Write(v1::Summary& summary) {
  std::ranges::stable_sort(fixes_, {}, [](const v1::Summary::Fix& fix) {
    return std::pair(fix.changes_size(), -fix.feasible_count());
  });
  for (const v1::Summary::Fix& fix : fixes_) {
    const auto is_part = [&](const v1::Summary::Fix& smaller) {
      return std::includes(fix.changes().begin(), fix.changes().end(),
                           smaller.changes().begin(), smaller.changes().end());
    };
    if (summary.fixes_size() < kMaxFixes &&
        std::ranges::none_of(summary.fixes(), is_part)) {
      *summary.add_fixes() = fix;
    }
  }
}

}  // namespace lodestone
