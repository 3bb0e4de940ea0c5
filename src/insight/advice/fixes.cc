#include "insight/advice/fixes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "engine/decision.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "insight/advice/changes.h"
#include "insight/simulate/node_edits.h"
#include "model/node.h"
#include "model/object.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/taint.h"
#include "rules/framework/findings.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

using ChangeSet = std::vector<const Change*>;

constexpr size_t kMaxTargets = 12;
// These bound the checks for one node.
constexpr size_t kMaxEdits = 32;
constexpr size_t kMaxMoves = 256;
// Anything longer is no small change.
constexpr size_t kMaxChanges = 4;
constexpr int kMaxFixes = 4;

// The share of the scarcest of the pod's requests that the node has free.
double RoomFor(const std::vector<std::pair<Symbol, int64_t>>& requests,
               const NodeState& state) {
  double room = 1;
  for (const auto& [name, request] : requests) {
    const int64_t free =
        state.allocatable.Get(name) - state.used.requests.Get(name);
    room = std::min(room,
                    static_cast<double>(free) / static_cast<double>(request));
  }
  return room;
}

// Differs for nodes that call for different changes to the pod's tolerations or
// node affinity.
size_t HashOfMismatch(const PodSpec& spec, const Node& node) {
  size_t hash = 0;
  if (node.taints) {
    for (const Taint& taint : *node.taints) {
      if (spec.IsKeptOffBy(taint)) hash = absl::HashOf(hash, taint);
    }
  }
  const auto add_unmet = [&](const LabelSelector& selector) {
    for (const Requirement& requirement : selector.requirements) {
      if (!requirement.Accepts(node.labels.Find(requirement.key)))
        hash = absl::HashOf(hash, requirement);
    }
  };
  add_unmet(spec.node_selector);
  if (spec.required_nodes) {
    for (const NodeTerm& term : *spec.required_nodes) add_unmet(term.labels);
  }
  return hash;
}

// The most promising come first. Of nodes that fail alike, the roomiest stands
// for all.
std::vector<NodeId> ClosestNodes(const NodeTable& nodes, const PodSpec& spec,
                                 const Explanation& explanation) {
  using Rank = std::tuple<int, double, absl::string_view, NodeId>;
  absl::flat_hash_map<size_t, Rank> best;
  const auto requests = spec.demand.requests.Items();
  for (const NodeId node : explanation.findings().candidates()) {
    size_t likeness = HashOfMismatch(spec, *nodes[node].node);
    int reasons = 0;
    for (const Explanation::Failure& failure : explanation.failures()) {
      if (!failure.nodes.Contains(node)) continue;
      likeness = absl::HashOf(likeness, failure.reason);
      ++reasons;
    }
    const Rank rank(reasons, -RoomFor(requests, nodes[node]),
                    nodes[node].name.view(), node);
    Rank& known = best.try_emplace(likeness, rank).first->second;
    known = std::min(known, rank);
  }
  std::set<Rank> ranks;
  for (const auto& [likeness, rank] : best) ranks.insert(rank);
  std::vector<NodeId> closest;
  for (const Rank& rank : ranks) {
    if (closest.size() < kMaxTargets) closest.push_back(std::get<NodeId>(rank));
  }
  return closest;
}

// Tries plans for one pod and one node.
class FixFinder {
 public:
  FixFinder(View& view, const Pod& pod, NodeId node, const NodeSet& candidates,
            std::set<std::string>& tried)
      : view_(view),
        index_(view.index()),
        pod_(pod),
        node_(node),
        candidates_(candidates),
        tried_(tried) {}

  // Takes back what it can of `first` before it turns to `second`.
  std::optional<v1::Summary::Fix> Minimize(const std::vector<Change>& first,
                                           const std::vector<Change>& second) {
    ChangeSet plan;
    for (const auto* list : {&first, &second}) {
      for (const Change& change : *list) plan.push_back(&change);
    }
    if (!Fits(plan)) return std::nullopt;
    // Putting a pod back can meet an affinity, so one pass may not be enough.
    for (size_t before = 0; before != plan.size();) {
      before = plan.size();
      for (const Change* change : ChangeSet(plan)) {
        ChangeSet without = plan;
        std::erase(without, change);
        if (Fits(without)) plan = std::move(without);
      }
      if (plan.size() > 2 * kMaxChanges) break;
    }
    if (plan.empty() || plan.size() > kMaxChanges) return std::nullopt;
    // Plans for different nodes often come to the same, and this looks at all
    // nodes.
    const std::string text =
        absl::StrJoin(plan, "\n", [](std::string* out, const Change* change) {
          out->append(change->text);
        });
    return tried_.insert(text).second ? Verify(plan) : std::nullopt;
  }

 private:
  // Edits a copy of the pod, and lifts the pods that are to move.
  Pod Apply(const ChangeSet& plan) {
    Pod pod = pod_;
    PodSpec spec = *pod_.spec;
    for (const Change* change : plan) {
      if (change->move) {
        index_.Lift(*change->move);
      } else {
        change->edit(pod, spec);
      }
    }
    pod.spec = Interned<PodSpec>::Of(std::move(spec));
    return pod;
  }

  bool Fits(const ChangeSet& plan) {
    const Savepoint moved(index_);
    const Pod pod = Apply(plan);
    return view_.CheckStopped().ok() &&
           view_.Decide(pod).Fits(AllRules(), node_);
  }

  // `mover`, which is lifted, on the best other node once `pod` has its place.
  // Null if there is none.
  PodPtr Move(const Pod& mover, const Pod& pod) {
    const NodeTable& nodes = index_.nodes();
    const Savepoint seated(index_);
    index_.Assume(pod.On(nodes[node_].name));

    Pod successor = mover;

    successor.uid.clear();
    successor.node_name = Symbol();
    Decision decision = view_.Decide(successor);
    const NodeSet elsewhere =
        nodes.all() - NodeSet::Of(*nodes.Find(mover.node_name.view()));
    const std::optional<NodeId> node =
        decision.Choose(decision.Check(AllRules(), elsewhere));
    return node ? successor.On(nodes[*node].name) : nullptr;
  }

  // Nothing if the plan would only leave another pod pending instead.
  std::optional<v1::Summary::Fix> Verify(const ChangeSet& plan) {
    v1::Summary::Fix fix;
    const NodeTable& nodes = index_.nodes();
    NodeSet candidates = candidates_;
    const Savepoint moved(index_);
    const Pod pod = Apply(plan);
    for (const Change* change : plan) {
      std::string& text = *fix.add_changes();
      text = change->text;
      if (change->move && !change->move->terminating) {
        const PodPtr successor = Move(*change->move, pod);
        if (!successor) return std::nullopt;
        absl::StrAppend(&text, " to ", successor->node_name.view());
        index_.Assume(successor);
      }
      if (change->local) {
        candidates -= nodes.unschedulable();
        candidates.Insert(node_);
      }
    }
    std::sort(fix.mutable_changes()->begin(), fix.mutable_changes()->end());
    Decision decision = view_.Decide(pod);
    const Findings findings = decision.Check(AllRules(), candidates);
    const std::optional<NodeId> choice = decision.Choose(findings);
    if (!choice) return std::nullopt;
    fix.set_feasible_count(static_cast<int>(findings.passed().size()));
    fix.set_node_name(nodes[*choice].name.str());
    return fix;
  }

  View& view_;
  Index& index_;
  const Pod& pod_;
  const NodeId node_;
  const NodeSet& candidates_;
  std::set<std::string>& tried_;
};

// A new node like the first of `closest` for which that helps.
std::optional<v1::Summary::Fix> FindNodeToAdd(
    View& view, const Pod& pod, const std::vector<NodeId>& closest) {
  for (const NodeId node : closest) {
    const NodeTemplate like = NodeTemplate::Of(view.index(), node);
    const Savepoint added(view.index());
    int serial = 1;
    const Symbol name = like.FreeName(view.nodes(), serial);
    const NodeId copy = like.AddCopy(view.index(), name);
    if (view.Decide(pod).Check(AllRules(), NodeSet::Of(copy)).Judged().empty())
      continue;
    v1::Summary::Fix fix;
    fix.add_changes("add a node like " + like.node.name);
    fix.set_feasible_count(1);
    fix.set_node_name(name.str());
    return fix;
  }
  return std::nullopt;
}

}  // namespace

void WriteFixes(View& view, const Pod& pod, const Explanation& explanation,
                v1::Summary& summary) {
  if (!explanation.findings().passed().empty()) return;
  std::vector<v1::Summary::Fix> fixes;
  std::set<std::string> tried;
  const std::vector<NodeId> closest =
      ClosestNodes(view.nodes(), *pod.spec, explanation);
  for (const NodeId node : closest) {
    Decision decision = view.Decide(pod);
    const Decision::Scope scope(decision);
    std::vector<Change> edits = EditsFor(decision.incoming(), node);
    std::vector<Change> moves = MovesFor(decision.incoming(), node);
    if (edits.size() > kMaxEdits) edits.resize(kMaxEdits);
    if (moves.size() > kMaxMoves) moves.clear();
    FixFinder finder(view, pod, node, explanation.findings().candidates(),
                     tried);
    for (const auto& fix :
         {finder.Minimize(moves, edits), finder.Minimize(edits, moves)}) {
      if (fix) fixes.push_back(*fix);
    }
  }

  std::ranges::stable_sort(fixes, {}, [](const v1::Summary::Fix& fix) {
    return std::pair(fix.changes_size(), -fix.feasible_count());
  });
  for (const v1::Summary::Fix& fix : fixes) {
    const auto is_part = [&](const v1::Summary::Fix& smaller) {
      return std::includes(fix.changes().begin(), fix.changes().end(),
                           smaller.changes().begin(), smaller.changes().end());
    };
    if (summary.fixes_size() < kMaxFixes &&
        std::ranges::none_of(summary.fixes(), is_part)) {
      *summary.add_fixes() = fix;
    }
  }
  // It is the last resort, and no answer to a question about one node.
  if (explanation.findings().candidates().size() < view.nodes().size()) return;
  if (auto fix = FindNodeToAdd(view, pod, closest))
    *summary.add_fixes() = *std::move(fix);
}

}  // namespace lodestone
