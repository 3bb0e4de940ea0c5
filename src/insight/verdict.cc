#include "insight/verdict.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

constexpr size_t kMaxExamples = 3;
constexpr size_t kMaxExampleNodes = 3;
constexpr size_t kMaxBest = 3;

using NodeVerdict = Explanation::NodeVerdict;

// The nodes that fail with one message.
class CauseTally {
 public:
  void Add(const NodeVerdict& verdict, const Explanation::Reason& reason) {
    rule_ = reason.rule;
    ++nodes_;
    if (verdict.reasons.size() == 1) ++sole_;
    Group& group = groups_[reason.detail];
    group.fewest_causes = std::min(group.fewest_causes, verdict.reasons.size());
    group.nodes.push_back(verdict.node->name);
  }

  void Write(v1::Summary::Cause& cause) const {
    cause.set_rule(std::string(rule_));
    cause.set_node_count(nodes_);
    cause.set_sole_count(sole_);
    std::vector<const Groups::value_type*> order;
    order.reserve(groups_.size());
    for (const auto& entry : groups_) order.push_back(&entry);
    std::ranges::sort(order, {}, [](const Groups::value_type* entry) {
      const Group& group = entry->second;
      return std::tuple(group.fewest_causes, -std::ssize(group.nodes),
                        group.nodes.front());
    });
    order.resize(std::min(order.size(), kMaxExamples));
    for (const auto* entry : order) {
      const std::vector<absl::string_view>& nodes = entry->second.nodes;
      v1::Summary::Cause::Example& example = *cause.add_examples();
      example.set_detail(std::string(entry->first));
      example.set_node_count(static_cast<int>(nodes.size()));
      for (size_t i = 0; i < std::min(nodes.size(), kMaxExampleNodes); ++i) {
        example.add_node_names(std::string(nodes[i]));
      }
    }
  }

 private:
  struct Group {
    size_t fewest_causes = std::numeric_limits<size_t>::max();
    std::vector<absl::string_view> nodes;
  };
  using Groups = std::map<absl::string_view, Group>;

  absl::string_view rule_;
  int nodes_ = 0;
  int sole_ = 0;
  // By detail.
  Groups groups_;
};

std::set<Symbol> TopologyKeysOf(const PodSpec& spec) {
  std::set<Symbol> keys;
  for (const AffinityTerm& term : spec.terms) keys.insert(term.topology_key);
  for (const SpreadConstraint& c : spec.spread) keys.insert(c.topology_key);
  if (!spec.own_rules) return keys;
  const OwnRules& own = *spec.own_rules;
  for (const auto* rules : {&own.max_per_domain, &own.affinity}) {
    for (const CountRule& rule : *rules) keys.insert(rule.topology_key);
  }
  for (const SpreadRule& rule : own.spread) {
    keys.insert(rule.constraint.topology_key);
  }
  return keys;
}

}  // namespace

std::optional<NodeId> ChoiceOf(const Trial& trial, const Findings& findings) {
  if (findings.passed().empty()) return std::nullopt;
  return BestNode(trial.subject(), findings);
}

void WriteVerdict(const NodeVerdict& from, v1::NodeVerdict& to) {
  to.set_name(from.node->name);
  to.set_feasible(from.feasible());
  for (const Explanation::Reason& reason : from.reasons) {
    v1::NodeVerdict::Reason& copy = *to.add_reasons();
    copy.set_rule(std::string(reason.rule));
    copy.set_message(reason.message);
    copy.set_detail(reason.detail);
    copy.set_resolvable(reason.resolvable);
  }
  for (const Explanation::Score& score : from.scores) {
    (*to.mutable_scores())[std::string(score.rule)] = score.value;
  }
  to.set_total(from.total);
  to.set_shortfall(from.shortfall);
}

void Summarize(const Explanation& explanation, v1::Summary& summary) {
  std::map<absl::string_view, CauseTally> tallies;
  std::vector<const NodeVerdict*> feasible;
  for (const NodeVerdict& verdict : explanation.nodes) {
    if (verdict.feasible()) feasible.push_back(&verdict);
    for (const Explanation::Reason& reason : verdict.reasons) {
      tallies[reason.message].Add(verdict, reason);
    }
  }
  summary.set_node_count(static_cast<int>(explanation.nodes.size()));
  summary.set_feasible_count(static_cast<int>(feasible.size()));

  for (const auto& [message, tally] : tallies) {
    v1::Summary::Cause& cause = *summary.add_causes();
    cause.set_message(std::string(message));
    tally.Write(cause);
  }
  std::stable_sort(summary.mutable_causes()->pointer_begin(),
                   summary.mutable_causes()->pointer_end(),
                   [](const auto* a, const auto* b) {
                     return a->node_count() > b->node_count();
                   });

  std::ranges::stable_sort(feasible, {}, [&](const NodeVerdict* verdict) {
    return std::tuple(verdict->node->name != explanation.choice,
                      verdict->shortfall, -verdict->total);
  });
  feasible.resize(std::min(feasible.size(), kMaxBest));
  for (const NodeVerdict* verdict : feasible) {
    WriteVerdict(*verdict, *summary.add_best());
  }
}

std::vector<Trap> TrapsOf(const PodSpec& spec, const NodeTable& nodes,
                          const ExtenderOptions& options) {
  std::vector<Trap> traps;
  const std::vector<std::string>& served = options.scheduler_names;
  if (spec.own_rules && !served.empty() &&
      std::ranges::count(served, spec.scheduler_name.view()) == 0) {
    traps.push_back(
        {"OtherScheduler",
         absl::StrCat(
             "nothing enforces Lodestone's rules, as schedulerName is ",
             spec.scheduler_name.view(), " and not ",
             absl::StrJoin(served, " or "))});
  }
  for (const Symbol& key : TopologyKeysOf(spec)) {
    if (nodes.size() == 0 || !nodes.topology(key).nodes().empty()) continue;
    traps.push_back(
        {"UnknownTopologyKey",
         absl::StrCat("no node has the topology key ", Quoted(key.view()))});
  }
  return traps;
}

std::vector<std::string> NotesOf(const Explanation& explanation,
                                 const PodSpec& spec, const NodeTable& nodes,
                                 const ExtenderOptions& options) {
  std::vector<std::string> notes;
  for (const Trap& trap : TrapsOf(spec, nodes, options)) {
    std::string& note = notes.emplace_back(trap.message + ".");
    note[0] = absl::ascii_toupper(note[0]);
  }
  notes.insert(notes.end(), explanation.notes.begin(), explanation.notes.end());
  return notes;
}

}  // namespace lodestone
