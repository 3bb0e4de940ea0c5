#include "insight/advice/fixes.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "engine/decision.h"
#include "engine/moves/protections.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "insight/advice/changes.h"
#include "insight/advice/node_changes.h"
#include "insight/simulate/node_edits.h"
#include "model/node.h"
#include "model/object.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/taint.h"
#include "rules/framework/device_claims.h"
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
constexpr size_t kMaxCandidates = 6;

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
std::vector<NodeId> ClosestNodes(
    const NodeTable& nodes, const PodSpec& spec, const Explanation& explanation,
    absl::FunctionRef<bool(const NodeState&)> eligible) {
  using Rank = std::tuple<int, double, absl::string_view, NodeId>;
  absl::flat_hash_map<size_t, Rank> best;
  const auto requests = spec.demand.requests.Items();
  for (const NodeId node : explanation.findings().candidates()) {
    if (!eligible(nodes[node])) continue;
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
  FixFinder(View& view, const Pod& pod, NodeId node, bool edits_replicas)
      : view_(view), index_(view.index()), pod_(pod), node_(node) {
    Decision decision = view.Decide(pod);
    const Decision::Scope scope(decision);
    edits_ = ChangesFor(view, decision.incoming(), node);
    if (edits_.size() > kMaxEdits)
      edits_.erase(edits_.begin(), edits_.end() - kMaxEdits);
    for (const PodPtr& other : PodsInTheWay(decision.incoming(), node)) {
      if (other->terminating) {
        moves_.push_back(
            {.sort = Change::Sort::kWait,
             .text = absl::StrCat("wait for ", other->FullName(), " to leave ",
                                  other->node_name.view()),
             .move = other});
      } else if (edits_replicas && other->spec == pod.spec) {
        replicas_.push_back(other);
      } else if (WhyUnevictable(view, *other).empty()) {
        moves_.push_back(
            {.sort = Change::Sort::kMove,
             .text = absl::StrCat("move ", other->FullName(), " from ",
                                  other->node_name.view()),
             .move = other});
      }
    }
    if (moves_.size() > kMaxMoves) moves_.clear();
  }

  // One plan spares other pods where it can, and one spares this pod's rules.
  std::array<ChangeSet, 2> Plans() {
    return {Minimize(moves_, edits_), Minimize(edits_, moves_)};
  }

  // Nothing if the plan would only leave another pod pending instead.
  std::optional<Fix> Verify(const ChangeSet& plan, const NodeSet& candidates) {
    const NodeTable& nodes = index_.nodes();
    const Savepoint changed(index_);
    const PodPtr pod = Apply(plan);
    Fix fix{.node = nodes[node_].name};
    for (const Change* planned : plan) {
      Change& change = fix.changes.emplace_back(*planned);
      if (change.sort != Change::Sort::kMove) continue;
      const PodPtr successor = Move(*change.move, *pod);
      if (!successor) return std::nullopt;
      change.node = successor->node_name;
      absl::StrAppend(&change.text, " to ", change.node.view());
      index_.Assume(successor);
    }
    std::ranges::sort(fix.changes, {}, &Change::text);
    const Findings findings = view_.Decide(*pod).Check(AllRules(), candidates);
    if (!findings.passed().Contains(node_)) return std::nullopt;
    fix.feasible_count = static_cast<int>(findings.passed().size());
    return fix;
  }

 private:
  // Takes back what it can of `first` before it turns to `second`. The result
  // is empty if there is no small plan.
  ChangeSet Minimize(const std::vector<Change>& first,
                     const std::vector<Change>& second) {
    ChangeSet plan;
    for (const auto* list : {&first, &second}) {
      for (const Change& change : *list) plan.push_back(&change);
    }
    if (!Fits(plan)) return {};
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
    return plan.size() > kMaxChanges ? ChangeSet() : plan;
  }

  // Mends the node, lifts the pods that are to move, and returns the edited
  // pod.
  PodPtr Apply(const ChangeSet& plan) {
    for (const Change* change : plan) {
      if (change->move) index_.Lift(*change->move);
      if (change->mend) EditNodes(index_, NodeSet::Of(node_), change->mend);
    }
    PodPtr pod = Edited(pod_, [&](PodSpec& spec) {
      for (const Change* change : plan) {
        if (change->edit) change->edit(spec);
      }
    });
    // Their own anti-affinity would keep the pod away, were it left as it is.
    if (pod->spec->terms == pod_.spec->terms) return pod;
    for (const PodPtr& replica : replicas_) {
      index_.Lift(*replica);
      index_.Assume(Edited(
          *replica, [&](PodSpec& spec) { spec.terms = pod->spec->terms; }));
    }
    return pod;
  }

  bool Fits(const ChangeSet& plan) {
    const Savepoint changed(index_);
    const PodPtr pod = Apply(plan);
    return view_.CheckStopped().ok() &&
           view_.Decide(*pod).Fits(AllRules(), node_);
  }

  // The replacement of `mover`, which is lifted, on the best other node once
  // `pod` has its place. Null if there is none.
  PodPtr Move(const Pod& mover, const Pod& pod) {
    const Replacement replacement = view_.replacements().For(mover);
    if (!WhyNotReplaced(index_.objects(), mover, replacement).empty())
      return nullptr;
    const NodeTable& nodes = index_.nodes();
    const Savepoint seated(index_);
    index_.Assume(pod.On(nodes[node_].name));
    Decision decision = view_.Decide(*replacement.pod);
    const NodeSet elsewhere =
        nodes.all() - NodeSet::Of(*nodes.Find(mover.node_name.view()));
    const std::optional<NodeId> node =
        decision.Choose(decision.Check(AllRules(), elsewhere));
    return node ? replacement.pod->On(nodes[*node].name) : nullptr;
  }

  View& view_;
  Index& index_;
  const Pod& pod_;
  const NodeId node_;
  std::vector<Change> edits_;
  std::vector<Change> moves_;
  std::vector<PodPtr> replicas_;
};

bool Includes(const Fix& fix, const Fix& part) {
  return std::ranges::includes(fix.changes, part.changes, {}, &Change::text,
                               &Change::text);
}

}  // namespace

std::optional<Fix> FindNodeToAdd(View& view, const Pod& pod,
                                 const Explanation& explanation) {
  // It is no answer to a question about one node.
  if (explanation.findings().candidates().size() < view.nodes().size())
    return std::nullopt;
  const auto requests = PlainRequestsOf(view.objects(), *pod.spec);
  const auto is_worth_copying = [&](const NodeState& state) {
    return MayCopy(*pod.spec, *state.node) &&
           std::ranges::all_of(requests, [&](const auto& request) {
             return state.allocatable.Get(request.first) >= request.second;
           });
  };
  for (const NodeId node :
       ClosestNodes(view.nodes(), *pod.spec, explanation, is_worth_copying)) {
    Fix fix{.changes = {AddNodesLike(view.nodes()[node].name, 1)},
            .feasible_count = 1};
    const NodeSet before = view.nodes().all();
    const Savepoint added(view.index());
    fix.ApplyToCluster(view);
    const NodeSet copy = view.Decide(pod)
                             .Check(AllRules(), view.nodes().all() - before)
                             .Judged();
    if (copy.empty()) continue;
    fix.node = view.nodes()[*copy.begin()].name;
    return fix;
  }
  return std::nullopt;
}

std::vector<Fix> FindFixes(View& view, const Pod& pod,
                           const Explanation& explanation,
                           bool edits_replicas) {
  const Findings& findings = explanation.findings();
  if (!findings.passed().empty()) return {};
  std::vector<Fix> found;
  std::set<std::string> tried;
  const auto is_open = [&](const NodeState& state) {
    return MayAdviseOn(view, *pod.spec, *state.node);
  };
  for (const NodeId node :
       ClosestNodes(view.nodes(), *pod.spec, explanation, is_open)) {
    FixFinder finder(view, pod, node, edits_replicas);
    for (const ChangeSet& plan : finder.Plans()) {
      // Plans for different nodes often come to the same.
      const std::string text =
          absl::StrJoin(plan, "\n", [](std::string* out, const Change* change) {
            out->append(change->text);
          });
      if (plan.empty() || !tried.insert(text).second) continue;
      if (auto fix = finder.Verify(plan, findings.candidates()))
        found.push_back(*std::move(fix));
    }
  }
  std::ranges::stable_sort(found, {}, [](const Fix& fix) {
    return std::tuple(fix.sort(), fix.changes.size(), -fix.feasible_count);
  });
  std::vector<Fix> fixes;
  for (Fix& fix : found) {
    if (fixes.size() < kMaxCandidates &&
        std::ranges::none_of(
            fixes, [&](const Fix& smaller) { return Includes(fix, smaller); }))
      fixes.push_back(std::move(fix));
  }
  if (auto fix = FindNodeToAdd(view, pod, explanation))
    fixes.push_back(*std::move(fix));
  return fixes;
}

}  // namespace lodestone
