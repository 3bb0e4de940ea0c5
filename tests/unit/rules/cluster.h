#ifndef LODESTONE_TESTS_UNIT_RULES_CLUSTER_H_
#define LODESTONE_TESTS_UNIT_RULES_CLUSTER_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "rules/framework/evaluate.h"
#include "tests/support/objects.h"

namespace lodestone {

// An index, and short ways to ask what the rules make of a pod.
class RulesTest : public ::testing::Test {
 protected:
  void AddNodes(const std::vector<NodeYaml>& nodes) {
    for (const NodeYaml& node : nodes) index_.Upsert(MakeNode(node));
  }
  void AddPods(const std::vector<PodYaml>& pods) {
    for (const PodYaml& pod : pods) index_.Upsert(MakePod(pod));
  }
  void Add(Kind kind, absl::string_view fields) {
    index_.Upsert(MakeObject(kind, fields));
  }

  // Node names, with spaces between.
  std::string Feasible(const PodYaml& pod) {
    return Names(Filter(pod).passed());
  }
  std::string Preferred(const PodYaml& pod) {
    return Names(Filter(pod).Preferred());
  }
  std::string Best(const PodYaml& yaml) {
    const PodPtr pod = MakePod(yaml);
    return Names(
        NodeSet::Of(BestNode({index_, profile_, *pod, now_}, Filter(yaml))));
  }

  // A line for each rejection of `node`: "[U] message (detail)" or "[R] ...".
  std::string Reasons(const PodYaml& pod, absl::string_view node) {
    const NodeId id = *index_.nodes().Find(node);
    const Findings findings = Filter(pod);
    std::vector<std::string> lines;
    for (const auto& [rule, step, reason, remedy, nodes] :
         findings.rejections()) {
      if (!nodes.Contains(id)) continue;
      lines.push_back(absl::StrCat(remedy == Remedy::kNone ? "[U] " : "[R] ",
                                   reason.Message(), " (",
                                   findings.DetailOf(reason, id), ")"));
    }
    return absl::StrJoin(lines, "\n");
  }

  // One rule's weighted scores for every node, in the order they were added.
  std::vector<int64_t> Scores(const PodYaml& yaml,
                              absl::string_view rule_name) {
    const PodPtr pod = MakePod(yaml);
    std::vector<int64_t> result;
    RunScores({index_, profile_, *pod, now_},
              FeasibleNodes(index_.nodes().all().ToVector()),
              [&](const Rule& rule, absl::Span<const int64_t> scores) {
                if (rule.name == rule_name)
                  result.assign(scores.begin(), scores.end());
              });
    return result;
  }

  Index index_;
  Profile profile_ = Profile::Default();
  absl::Time now_ = absl::FromUnixSeconds(1'767'225'600);  // The start of 2026.

 private:
  Findings Filter(const PodYaml& yaml) {
    const PodPtr pod = MakePod(yaml);
    return RunFilters({index_, profile_, *pod, now_}, AllRules(),
                      index_.nodes().all(), Details::kKeep);
  }
  std::string Names(const NodeSet& nodes) const {
    return absl::StrJoin(nodes.ToVector(), " ",
                         [&](std::string* out, NodeId id) {
                           out->append(index_.nodes()[id].name.str());
                         });
  }
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_UNIT_RULES_CLUSTER_H_
