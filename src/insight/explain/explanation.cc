
#include "insight/explain/explanation.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <tuple>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

constexpr size_t kMaxExamples = 3;
constexpr int kMaxExampleNodes = 3;
constexpr size_t kMaxBest = 3;

}  // namespace

Explanation::Explanation(Decision& decision, Rules rules, const NodeSet& nodes,
                         Details details, std::optional<NodeId> planned)
    : nodes_(decision.index().nodes()),
      findings_(decision.Explain(rules, nodes, details)) {
  for (const Findings::Rejection& rejection : findings_.rejections()) {
    auto same =
        std::ranges::find(failures_, rejection.reason, &Failure::reason);
    if (same == failures_.end())
      same = failures_.insert(same, {rejection.rule, rejection.reason});
    same->nodes |= rejection.nodes;
    same->resolvable |= rejection.remedy == Remedy::kEviction;
  }
  for (const Failure& failure : failures_) {
    for (Failure& other : failures_) {
      if (other.reason.cause == failure.reason.cause->mirror)
        other.nodes -= failure.nodes;
    }
  }
  std::erase_if(failures_,
                [](const Failure& failure) { return failure.nodes.empty(); });
  if (!findings_.keeps_details()) return;

  by_name_ = nodes_.ByName(nodes);
  choice_ = planned && findings_.passed().Contains(*planned)
                ? planned
                : decision.Choose(findings_);
  const Decision::Scope scope(decision);
  const std::vector<NodeId> feasible = findings_.passed().ToVector();
  RunScores(decision.incoming(), FeasibleNodes(feasible),
            [&](const Rule& rule, absl::Span<const int64_t> values) {
              for (size_t i = 0; i < feasible.size(); ++i) {
                Scores& scores = scores_[feasible[i]];
                scores.by_rule.emplace_back(&rule, values[i]);
                scores.total += values[i];
              }
            });
  for (const NodeId node : feasible) scores_.try_emplace(node);
}

void Explanation::WriteVerdicts(
    google::protobuf::RepeatedPtrField<v1::NodeVerdict>& verdicts) const {
  for (const NodeId node : by_name_) WriteVerdict(node, *verdicts.Add());
}

void Explanation::WriteVerdict(NodeId node, v1::NodeVerdict& verdict) const {
  verdict.set_name(nodes_[node].name.str());
  verdict.set_feasible(findings_.passed().Contains(node));
  std::vector<Reason> given;
  for (const auto& [rule, step, reason, remedy, nodes] :
       findings_.rejections()) {
    if (!nodes.Contains(node) || std::ranges::count(given, reason) > 0)
      continue;
    given.push_back(reason);
    v1::NodeVerdict::Reason& entry = *verdict.add_reasons();
    entry.set_rule(std::string(rule->name));
    entry.set_message(reason.Message());
    entry.set_detail(findings_.DetailOf(reason, node));
    entry.set_resolvable(remedy == Remedy::kEviction);
  }
  if (!verdict.feasible()) return;
  const Scores& scores = scores_.at(node);
  for (const auto& [rule, value] : scores.by_rule)
    (*verdict.mutable_scores())[std::string(rule->name)] = value;
  verdict.set_total(scores.total);
  verdict.set_shortfall(findings_.shortfall(node));
}

void Explanation::WriteSummary(v1::Summary& summary) const {
  summary.set_node_count(static_cast<int>(findings_.candidates().size()));
  summary.set_feasible_count(static_cast<int>(findings_.passed().size()));
  NodeSet failing;
  NodeSet failing_twice;
  for (const Failure& failure : failures_) {
    failing_twice |= failing & failure.nodes;
    failing |= failure.nodes;
  }
  for (const Failure& failure : failures_) {
    v1::Summary::Cause& cause = *summary.add_causes();
    cause.set_rule(std::string(failure.rule->name));
    cause.set_message(failure.reason.Message());
    cause.set_node_count(static_cast<int>(failure.nodes.size()));
    cause.set_sole_count(
        static_cast<int>((failure.nodes - failing_twice).size()));
    WriteExamples(failure, cause);
  }
  auto& causes = *summary.mutable_causes();
  std::sort(causes.pointer_begin(), causes.pointer_end(),
            [](const auto* a, const auto* b) {
              return a->node_count() != b->node_count()
                         ? a->node_count() > b->node_count()
                         : a->message() < b->message();
            });
  WriteBest(summary);
}

void Explanation::WriteExamples(const Failure& failure,
                                v1::Summary::Cause& cause) const {
  // The nodes that share a detail.
  struct Group {
    int64_t fewest_reasons = std::numeric_limits<int64_t>::max();
    std::vector<absl::string_view> nodes;
  };
  absl::flat_hash_map<std::string, Group> groups;
  for (const NodeId node : by_name_) {
    if (!failure.nodes.Contains(node)) continue;
    Group& group = groups[findings_.DetailOf(failure.reason, node)];
    group.nodes.push_back(nodes_[node].name.view());
    group.fewest_reasons =
        std::min(group.fewest_reasons,
                 std::ranges::count_if(failures_, [&](const Failure& other) {
                   return other.nodes.Contains(node);
                 }));
  }
  for (size_t i = 0; i < kMaxExamples && !groups.empty(); ++i) {
    const auto first =
        std::ranges::min_element(groups, {}, [](const auto& entry) {
          const Group& group = entry.second;
          return std::tuple(group.fewest_reasons, -std::ssize(group.nodes),
                            group.nodes.front());
        });
    v1::Summary::Cause::Example& example = *cause.add_examples();
    example.set_detail(first->first);
    example.set_node_count(static_cast<int>(first->second.nodes.size()));
    for (int j = 0; j < std::min(example.node_count(), kMaxExampleNodes); ++j) {
      example.add_node_names(std::string(first->second.nodes[j]));
    }
    groups.erase(first);
  }
}

void Explanation::WriteBest(v1::Summary& summary) const {
  std::vector<NodeId> best = by_name_;
  std::erase_if(
      best, [&](NodeId node) { return !findings_.passed().Contains(node); });
  std::ranges::stable_sort(best, {}, [&](NodeId node) {
    return std::tuple(node != choice_, findings_.shortfall(node),
                      -scores_.at(node).total);
  });
  best.resize(std::min(best.size(), kMaxBest));
  for (const NodeId node : best) WriteVerdict(node, *summary.add_best());
}

}  // namespace lodestone
