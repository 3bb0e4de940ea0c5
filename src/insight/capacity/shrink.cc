#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "engine/moves/protections.h"
#include "index/savepoint.h"
#include "insight/capacity/bounds.h"
#include "insight/capacity/searches.h"
#include "insight/capacity/trials.h"
#include "insight/pools/karpenter.h"
#include "insight/pools/pool.h"
#include "insight/simulate/evictions.h"
#include "insight/simulate/harm.h"
#include "insight/simulate/node_edits.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

// The first pass stops after this many nodes in a row could not be emptied.
constexpr int kMaxMisses = 64;

struct Candidate {
  std::string name;
  // The CPU that its pods request.
  int64_t load = 0;
  // The autoscaler's pool that it is in, or null.
  const Pool* pool = nullptr;
};
using CandidateList = std::vector<Candidate>;

// Empty if nothing but the lack of room could keep the node.
std::string WhyKept(const View& view, const NodeState& state,
                    bool delete_emptydir_data) {
  if (std::string why = WhyUndrainable(*state.node); !why.empty()) return why;
  // Karpenter pays no heed to local data.
  const MayLose may_lose = IsKarpenters(*state.node) ? MayLose::kAll
                           : delete_emptydir_data    ? MayLose::kEmptyDirs
                                                     : MayLose::kNothing;
  // A cause that no flag lifts is named first.
  std::set<std::pair<bool, std::string>> causes;
  for (const Pod* pod : state.pods) {
    if (pod->spec->tied_to_node || pod->terminating) continue;
    const std::string why = WhyUnevictable(view, *pod, may_lose);
    if (why.empty()) continue;
    const std::string other = WhyUnevictable(view, *pod, MayLose::kEmptyDirs);
    causes.emplace(
        other.empty(),
        absl::StrCat(
            pod->FullName(), ": ",
            other.empty() ? why + "; see --delete-emptydir-data" : other));
  }
  return causes.empty() ? "" : causes.begin()->second;
}

// The fullest go first, while there is most room.
std::vector<std::string> InDrainOrder(CandidateList nodes) {
  std::ranges::stable_sort(nodes, std::greater(), &Candidate::load);
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (Candidate& node : nodes) names.push_back(std::move(node.name));
  return names;
}

const Pod* FindByFullName(const Index& index, absl::string_view full_name) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(full_name, '/');
  return index.FindPod(Symbol(parts.first), parts.second);
}

// The first sentence that `baseline` lacks, or null.
const std::string* NewlyNotJudged(const v1::SimulateResponse& response,
                                  const v1::SimulateResponse& baseline) {
  for (const std::string& sentence : response.not_judged()) {
    if (std::ranges::count(baseline.not_judged(), sentence) == 0)
      return &sentence;
  }
  return nullptr;
}

class Shrinking {
 public:
  explicit Shrinking(Simulator& simulator)
      : view_(simulator.view()),
        request_(simulator.request()),
        trials_(simulator) {}

  absl::StatusOr<v1::SimulateResponse> Run() && {
    ASSIGN_OR_RETURN(
        best_,
        trials_.Run({.before_evictions = [&] { return FindCandidates(); }},
                    [&](const v1::SimulateResponse& response) {
                      return Guess(response);
                    }));
    unchanged_ = best_;
    RETURN_IF_ERROR(KeepUntilSafe());
    RETURN_IF_ERROR(TryTheOthers());
    WriteAnswer();
    return std::move(best_);
  }

 private:
  // Those that are better removed come first: from the largest domain, so that
  // the domains stay even; and small ones, since more of them can go.
  absl::Status FindCandidates() {
    const NodeTable& nodes = view_.nodes();
    ASSIGN_OR_RETURN(const NodeSet matches,
                     SelectNodes(nodes, request_.shrink()));
    std::vector<NodeId> order;
    for (const NodeId node : nodes.ByName(matches)) {
      const std::string why =
          WhyKept(view_, nodes[node], request_.delete_emptydir_data());
      why.empty() ? order.push_back(node)
                  : kept_[why].push_back(nodes[node].name.str());
    }
    std::ranges::stable_sort(order, {}, [&](NodeId node) {
      return std::tuple(nodes[node].allocatable.cpu,
                        nodes[node].allocatable.memory,
                        nodes[node].used.requests.cpu);
    });

    const bool outages = !request_.fail_each().empty();
    const Topology& topology =
        nodes.topology(outages ? Symbol(request_.fail_each()) : ZoneKey());
    absl::flat_hash_map<DomainId, int64_t> cpu_left;
    for (const NodeId node : nodes.all())
      cpu_left[topology.DomainOf(node)] += nodes[node].allocatable.cpu;
    absl::flat_hash_map<NodeId, std::pair<int64_t, int64_t>> ranks;
    for (const NodeId node : order) {
      int64_t& left = cpu_left[topology.DomainOf(node)];
      ranks[node] = {outages ? 0 : nodes[node].allocatable.cpu, -left};
      left -= nodes[node].allocatable.cpu;
    }
    std::ranges::stable_sort(order, {},
                             [&](NodeId node) { return ranks.at(node); });
    pools_ = ReadPools(view_);
    absl::flat_hash_map<Symbol, const Pool*> pool_of;
    for (const Pool& pool : pools_) {
      for (const Symbol& member : pool.members) pool_of[member] = &pool;
    }
    for (const NodeId node : order)
      candidates_.push_back({nodes[node].name.str(),
                             nodes[node].used.requests.cpu,
                             pool_of[nodes[node].name]});
    return absl::OkStatus();
  }

  // Whether the candidate's pool keeps its minimum if it goes as well as
  // `gone`.
  static bool MayGo(const Candidate& candidate, const CandidateList& gone) {
    const Pool* pool = candidate.pool;
    return !pool || pool->min_nodes == 0 ||
           std::ssize(pool->members) -
                   std::ranges::count(gone, pool, &Candidate::pool) >
               pool->min_nodes;
  }

  NodeSet NodeNamed(const std::string& name) const {
    return NodeSet::Of(view_.nodes().Find(name).value());
  }

  // Whether `response` is no worse than `baseline`, and leaves no more
  // unjudged. The trial was about the node `name`.
  bool Accept(const v1::SimulateResponse& response,
              const v1::SimulateResponse& baseline, const std::string& name) {
    not_judged_.erase(name);
    if (Harm::Of(response).IsWorseThan(Harm::Of(baseline))) return false;
    const std::string* sentence = NewlyNotJudged(response, baseline);
    if (sentence) not_judged_[name] = *sentence;
    return !sentence;
  }

  // Empties one node for good, or else leaves it as it was.
  absl::StatusOr<bool> TryDrain(const std::string& name) {
    Savepoint drained(view_.index());
    EditNodes(view_.index(), NodeNamed(name), Cordon);
    v1::SimulateResponse response;
    Caveats caveats;
    Replacer replacer(view_, caveats, response);
    RETURN_IF_ERROR(Evict({.drains = {NodeNamed(name)}}, replacer));
    caveats.WriteTo(response);
    if (!Accept(response, {}, name)) return false;
    drained.Commit();
    return true;
  }

  // One pass, in which few pods move twice: it cordons as many nodes as could
  // go at best, and gives back each that it cannot empty.
  absl::Status Guess(const v1::SimulateResponse& response) {
    NodeSet all;
    for (const Candidate& candidate : candidates_)
      all |= NodeNamed(candidate.name);
    const bool survives = Harm::Of(response).OutagesLoseNothing();
    at_most_ = MostNodesToRemove(
        view_, all, survives ? Symbol(request_.fail_each()) : Symbol());

    // Those that a minimum keeps are left for TryTheOthers().
    CandidateList allowed;
    for (const Candidate& candidate : candidates_) {
      if (MayGo(candidate, allowed)) allowed.push_back(candidate);
    }
    at_most_ = std::min(at_most_, std::ssize(allowed));
    const std::vector<std::string> first =
        InDrainOrder({allowed.begin(), allowed.begin() + at_most_});
    absl::flat_hash_map<std::string, ObjectPtr> uncordoned;
    for (const std::string& name : first) {
      uncordoned[name] = view_.objects().Get(Kind::kNode, Symbol(), name);
      EditNodes(view_.index(), NodeNamed(name), Cordon);
    }
    absl::flat_hash_set<std::string> emptied;
    for (const std::string& name : first) {
      ASSIGN_OR_RETURN(const bool empty, TryDrain(name));
      empty ? void(emptied.insert(name))
            : void(view_.index().Upsert(uncordoned[name]));
    }
    int misses = 0;
    for (size_t i = at_most_;
         i < allowed.size() && std::ssize(emptied) < at_most_ &&
         misses < kMaxMisses;
         ++i) {
      ASSIGN_OR_RETURN(const bool empty, TryDrain(allowed[i].name));
      if (empty) emptied.insert(allowed[i].name);
      misses = empty ? 0 : misses + 1;
    }
    chosen_ = candidates_;
    std::erase_if(chosen_, [&](const Candidate& candidate) {
      return !emptied.contains(candidate.name);
    });
    return absl::OkStatus();
  }

  // The nodes whose drain left a pod without a node, or without one that it
  // needs near.
  absl::flat_hash_set<std::string> NodesAtFault(
      const v1::SimulateResponse& response) {
    absl::flat_hash_set<std::string> nodes;
    for (const auto& eviction : response.evictions()) {
      if (eviction.new_node_name().empty()) nodes.insert(eviction.node_name());
    }
    for (const v1::Finding& finding : response.findings()) {
      const Decision decision =
          view_.Decide(*FindByFullName(view_.index(), finding.pods(0)));
      for (const auto& eviction : response.evictions()) {
        const Pod* pod = FindByFullName(view_.index(), eviction.pod());
        if (pod && InfluenceOf(decision.incoming(), AllRules(), *pod).helps)
          nodes.insert(eviction.node_name());
      }
    }
    return nodes;
  }

  // Each failure also gives back a growing share, so that few runs are needed.
  absl::Status KeepUntilSafe() {
    constexpr size_t kFirstShare = 100;
    const size_t unit = std::max<size_t>(chosen_.size() / kFirstShare, 1);
    for (size_t step = 0; !chosen_.empty(); step = std::max(2 * step, unit)) {
      ASSIGN_OR_RETURN(v1::SimulateResponse response,
                       trials_.Run({.removals = InDrainOrder(chosen_)}));
      if (Accept(response, unchanged_, chosen_.back().name)) {
        best_ = std::move(response);
        break;
      }
      const absl::flat_hash_set<std::string> at_fault = NodesAtFault(response);
      if (std::erase_if(chosen_, [&](const Candidate& each) {
            return at_fault.contains(each.name);
          }) == 0)
        step = std::max(step, unit);
      chosen_.resize(chosen_.size() - std::min(step, chosen_.size()));
    }
    return absl::OkStatus();
  }

  absl::Status TryTheOthers() {
    for (const Candidate& candidate : candidates_) {
      if (std::ssize(chosen_) >= at_most_ || !trials_.MayRefine()) break;
      if (std::ranges::count(chosen_, candidate.name, &Candidate::name) > 0 ||
          !MayGo(candidate, chosen_))
        continue;
      chosen_.push_back(candidate);
      ASSIGN_OR_RETURN(v1::SimulateResponse response,
                       trials_.Run({.removals = InDrainOrder(chosen_)}));
      if (Accept(response, unchanged_, candidate.name)) {
        best_ = std::move(response);
      } else {
        chosen_.pop_back();
      }
    }
    return absl::OkStatus();
  }

  void WriteAnswer() {
    absl::flat_hash_set<std::string> removed;
    for (const std::string& name : InDrainOrder(chosen_)) {
      best_.add_removable_nodes(name);
      removed.insert(name);
    }
    best_.set_removable_at_most(static_cast<int>(at_most_));
    // At the bound, no other node could go whatever was judged.
    if (std::ssize(chosen_) == at_most_) not_judged_.clear();
    int64_t in_doubt = 0;
    for (const Candidate& candidate : candidates_) {
      if (removed.contains(candidate.name)) continue;
      if (!MayGo(candidate, chosen_)) {
        kept_[absl::StrCat("the ", candidate.pool->Title(),
                           " has a minimum of ",
                           Several(candidate.pool->min_nodes, "node"))]
            .push_back(candidate.name);
        continue;
      }
      const auto sentence = not_judged_.find(candidate.name);
      const bool judged = sentence == not_judged_.end();
      kept_[judged ? "the pods were not found to fit without it"
                   : "not judged: " + sentence->second]
          .push_back(candidate.name);
      if (!judged) ++in_doubt;
    }
    if (in_doubt > 0)
      AddNotJudged("kept-nodes",
                   absl::StrCat("Whether the pods fit without ",
                                Several(in_doubt, "kept node"), "."),
                   best_);
    for (auto& [why, names] : kept_) {
      std::ranges::sort(names);
      v1::SimulateResponse::KeptNodes& kept = *best_.add_kept_nodes();
      kept.set_why(why);
      kept.mutable_node_names()->Add(names.begin(), names.end());
    }
  }

  View& view_;
  const v1::SimulateRequest& request_;
  Trials trials_;
  std::vector<Pool> pools_;
  // Both are in the order of FindCandidates(), but for what TryTheOthers()
  // adds.
  CandidateList candidates_;
  CandidateList chosen_;
  // By reason.
  std::map<std::string, std::vector<std::string>> kept_;
  int64_t at_most_ = 0;
  // By node: what could not be judged, if only that failed its latest trial.
  std::map<std::string, std::string> not_judged_;
  // The run in which no node is removed.
  v1::SimulateResponse unchanged_;
  v1::SimulateResponse best_;
};

}  // namespace

absl::StatusOr<v1::SimulateResponse> FindNodesToRemove(Simulator& simulator) {
  return Shrinking(simulator).Run();
}

}  // namespace lodestone
