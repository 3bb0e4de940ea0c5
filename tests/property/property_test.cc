// Holds the extender, and so the index, against the scanning reference while a
// random cluster changes. LODESTONE_PROPERTY_SEEDS=N runs more seeds.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "index/index.h"
#include "insight/explain/explanation.h"
#include "insight/insight.h"
#include "kube/convert.h"
#include "model/node.h"
#include "tests/property/world.h"
#include "tests/support/workload/check.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Names = std::set<std::string>;

constexpr int kSteps = 400;

const Names& OwnRuleNames() {
  static const Names& rules =
      *new Names{"ValidRules",  "Cattle",         "MaxPerDomain",
                 "NodeVersion", "RelaxingSpread", "IndependentAffinity"};
  return rules;
}

// Only Kubernetes' rules have a prescribed message.
Names Summarise(const std::vector<reference::Reason>& reasons) {
  Names lines;
  for (const reference::Reason& reason : reasons) {
    const std::string& rule = reason.rule;
    // Nothing else need be said of a pod whose rules cannot be read.
    if (rule == "ValidRules") return {rule};
    lines.insert(OwnRuleNames().contains(rule)
                     ? rule
                     : absl::StrCat(rule, ": ", reason.message,
                                    reason.resolvable ? " [R]" : " [U]"));
  }
  return lines;
}

Names Summarise(const v1::NodeVerdict& verdict) {
  std::vector<reference::Reason> reasons;
  for (const auto& reason : verdict.reasons())
    reasons.push_back({reason.rule(), reason.message(), reason.resolvable()});
  return Summarise(reasons);
}

// The lowest is the best.
std::pair<int64_t, int64_t> Rank(const reference::Verdict& verdict) {
  int64_t total = 0;
  for (const auto& [plugin, score] : verdict.scores) total += score;
  return {verdict.shortfall, -total};
}

class PropertyTest : public ::testing::Test {
 protected:
  void CompareExplain(World& world);
  void CompareFilter(World& world);
  void CompareCachedDecisions(World& world, const std::vector<PodPtr>& pods,
                              DemandCache& cache);
  void CompareScores(const v1::NodeVerdict& got,
                     const reference::Verdict& want);

  // What the comparisons met with, so that none is vacuous.
  Names seen_;
};

void PropertyTest::CompareScores(const v1::NodeVerdict& got,
                                 const reference::Verdict& want) {
  std::map<std::string, int64_t> scores;
  for (const auto& [plugin, score] : want.scores) {
    scores[plugin] = 0;
    if (score > 0) seen_.insert("score " + plugin);
  }
  for (const auto& [rule, score] : got.scores()) scores[rule] = score;
  EXPECT_EQ(scores, want.scores);
  EXPECT_EQ(got.total(), -Rank(want).second);
  EXPECT_EQ(got.shortfall(), want.shortfall);
  if (want.shortfall >= 1'000'000) seen_.insert("soft shortfall");
  if (want.shortfall % 1'000'000 > 0) seen_.insert("preference shortfall");
}

// What `answer` leaves to another component, as no node lists it.
void DropUnjudgedResources(const v1::ExplainResponse& answer, k8s::Pod& pod) {
  for (absl::string_view sentence : answer.not_judged()) {
    if (!absl::ConsumePrefix(&sentence, "The request for ")) continue;
    const std::string name(sentence.substr(0, sentence.find(',')));
    k8s::PodSpec& spec = *pod.mutable_spec();
    spec.mutable_overhead()->erase(name);
    for (auto* list :
         {spec.mutable_containers(), spec.mutable_initcontainers()}) {
      for (k8s::Container& container : *list) {
        container.mutable_resources()->mutable_requests()->erase(name);
        container.mutable_resources()->mutable_limits()->erase(name);
      }
    }
  }
}

void PropertyTest::CompareExplain(World& world) {
  k8s::Pod pod = world.Probe();
  v1::ExplainRequest request;
  *request.mutable_pod() = pod;
  request.set_omit_summary(world.random().Chance(90));
  v1::ExplainResponse got;
  ASSERT_EQ(
      world.replica().Ask(
          {}, [&](View& view) { got = ExplainPod(view, request).value(); }),
      absl::OkStatus());
  DropUnjudgedResources(got, pod);
  const Verdicts want = world.Judge(pod, world.NodeNames());
  ASSERT_EQ(got.nodes().size(), want.size());
  std::map<std::string, size_t> failures;
  for (const v1::NodeVerdict& node : got.nodes()) {
    const reference::Verdict& verdict = want.at(node.name());
    EXPECT_EQ(Summarise(node), Summarise(verdict.reasons));
    if (node.feasible() && verdict.reasons.empty()) {
      CompareScores(node, verdict);
    }
    ASSERT_FALSE(HasFailure())
        << "on " << node.name() << " for " << pod.ShortDebugString();
    Names rules;
    for (const auto& reason : verdict.reasons) rules.insert(reason.rule);
    for (const std::string& rule : rules) ++failures[rule];
  }
  for (const auto& [rule, count] : failures) {
    seen_.insert("failed " + rule);
    if (count < want.size()) seen_.insert("passed and failed " + rule);
  }
}

// Each pod is asked about again and again, so that the cache repairs what it
// has kept.
void PropertyTest::CompareCachedDecisions(World& world,
                                          const std::vector<PodPtr>& pods,
                                          DemandCache& cache) {
  world.extender().engine().Transact([&](Transaction& transaction) {
    const NodeSet& all = transaction.index().nodes().all();
    for (const PodPtr& pod : pods) {
      Decision decision = transaction.Decide(*pod);
      const Findings fresh = decision.Check(AllRules(), all);
      const Findings quick = decision.FindFeasible(all);
      ASSERT_EQ(quick.passed().ToVector(), fresh.passed().ToVector())
          << pod->name;
      if (fresh.passed().size() < 2) continue;
      const Decision::Scope scope(decision);
      ASSERT_EQ(cache.Best(decision.incoming(), quick),
                BestNode(decision.incoming(), fresh))
          << pod->name;
      seen_.insert("cached choice");
    }
  });
}

void ExpectFailuresToAgree(const FilterResult& result, const Verdicts& want) {
  size_t listed = 0;
  for (const FilterResult::Failure& failure : result.failures) {
    for (const std::string& node : failure.nodes) {
      ++listed;
      const auto& reasons = want.at(node).reasons;
      ASSERT_THAT(reasons, ::testing::Not(IsEmpty())) << node;
      if (!OwnRuleNames().contains(reasons.back().rule) &&
          reasons.size() == 1) {
        EXPECT_THAT(failure.message, HasSubstr(reasons[0].message)) << node;
        EXPECT_EQ(failure.resolvable, reasons[0].resolvable) << node;
      }
    }
  }
  EXPECT_EQ(listed + result.passed.size(), want.size());
}

void PropertyTest::CompareFilter(World& world) {
  k8s::Pod pod = world.NewPod();
  // Filter leaves volumes to kube-scheduler.
  pod.mutable_spec()->clear_volumes();
  world.Put(pod);
  std::vector<std::string> offer = world.NodeNames();
  std::erase_if(offer, [&](const auto&) { return world.random().Chance(25); });
  const Verdicts want = world.Judge(pod, offer);
  std::vector<size_t> feasible;
  for (size_t i = 0; i < offer.size(); ++i) {
    if (want.at(offer[i]).reasons.empty()) feasible.push_back(i);
  }

  Extender& extender = world.extender();
  const auto got = extender.Filter(
      ToPod(pod), std::vector<absl::string_view>(offer.begin(), offer.end()));
  ASSERT_TRUE(got.ok()) << got.status();
  const bool reserved = extender.GetStats().open_reservations > 0;
  if (world.placement() == PlacementMode::kChoose) {
    EXPECT_EQ(reserved, !feasible.empty());
  } else if (pod.metadata().annotations().empty()) {
    EXPECT_FALSE(reserved);
  }
  if (reserved) {
    ASSERT_EQ(got->passed.size(), 1);
    EXPECT_THAT(feasible, ::testing::Contains(got->passed[0]));
    const std::string& chosen = offer[got->passed[0]];
    for (const size_t rival : feasible) {
      EXPECT_LE(Rank(want.at(chosen)), Rank(want.at(offer[rival])))
          << chosen << " was chosen over " << offer[rival];
    }
    world.Assume(pod, chosen);
  } else {
    EXPECT_EQ(got->passed, feasible);
    ExpectFailuresToAgree(*got, want);
  }
  ASSERT_FALSE(HasFailure()) << "for " << pod.ShortDebugString();

  if (reserved) {
    seen_.insert("reservation");
    CompareExplain(world);
    pod.mutable_spec()->set_nodename(offer[got->passed[0]]);
  }
  if (reserved && world.random().Chance(20)) {
    world.Put(pod);
  } else {
    world.Delete(pod);
  }
}

TEST_F(PropertyTest, TheExtenderAgreesWithTheReferenceThroughAnyChanges) {
  const char* more = std::getenv("LODESTONE_PROPERTY_SEEDS");
  const int seeds = more != nullptr ? std::stoi(more) : 15;
  for (int seed = 1; seed <= seeds; ++seed) {
    World world(seed);
    for (int step = 0; step < kSteps; ++step) {
      world.Change();
      if (step % 2 == 0) CompareExplain(world);
      if (step % 4 == 1) CompareFilter(world);
      ASSERT_FALSE(HasFailure())
          << "at step " << step << " of seed " << seed << ", in\n"
          << world.Describe();
    }
    world.Clear();
    const Stats stats = world.extender().GetStats();
    EXPECT_EQ(stats.placed_pods, 0);
    EXPECT_EQ(stats.terms, 0);
    EXPECT_EQ(stats.open_reservations + stats.open_nominations, 0);
  }

  Names wanted = {"failed ValidRules", "reservation", "soft shortfall",
                  "preference shortfall"};
  for (const char* rule :
       {"NodeUnschedulable", "NodeName", "TaintToleration", "NodeAffinity",
        "NodePorts", "NodeResourcesFit", "VolumeBinding", "PodTopologySpread",
        "InterPodAffinity", "Cattle", "MaxPerDomain", "NodeVersion",
        "IndependentAffinity", "RelaxingSpread"}) {
    wanted.insert(absl::StrCat("passed and failed ", rule));
  }
  for (const char* plugin :
       {"TaintToleration", "NodeAffinity", "PodTopologySpread",
        "InterPodAffinity", "NodeResourcesFit", "ImageLocality",
        "NodeResourcesBalancedAllocation"}) {
    wanted.insert(absl::StrCat("score ", plugin));
  }
  std::erase_if(wanted, [&](const auto& each) { return seen_.contains(each); });
  EXPECT_THAT(wanted, IsEmpty());
}

// The benchmark's check, with the first of the backlog on the given nodes.
workload::Outcome Check(absl::string_view name, const std::vector<int>& nodes) {
  const auto workload = workload::Workload::Create(name, 60, 100);
  std::vector<k8s::Pod> placed;
  for (const int node : nodes) {
    k8s::Pod pod =
        workload->Pending(static_cast<int>(placed.size()), 0).message;
    pod.mutable_spec()->set_nodename(workload::NodeName(node));
    placed.push_back(pod);
  }
  return CheckPlacements(*workload, placed);
}

TEST(CheckPlacements, CountsThePodsThatBreakARequiredRule) {
  const struct {
    const char* workload;
    std::vector<int> nodes;
    size_t violations;
  } cases[] = {
      {"plain", {0, 0}, 0},
      {"anti-affinity", {0, 1}, 0},
      {"anti-affinity", {0, 0, 1}, 2},
      {"namespace-selector", {0, 0}, 2},
      {"hard-spread", {0, 1, 2, 3}, 0},
      {"hard-spread", {0, 3, 1}, 2},
      {"zone-affinity", {0, 3}, 0},
      {"zone-affinity", {0, 3, 1}, 1},
      {"hostname-affinity", {0}, 0},
      {"hostname-affinity", {1}, 1},
      {"node-affinity", {0, 1, 2}, 1},
      {"own-rules", {0, 1, 2}, 0},
      {"own-rules", {0, 3}, 2},
      {"gangs-8", {0, 3, 6, 9, 12, 15, 18, 21}, 0},
      {"gangs-8", {0, 3, 6, 9, 12, 15, 18, 1}, 1},
      {"gangs-8", {0, 3}, 1},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(Check(each.workload, each.nodes).violations.size(),
              each.violations)
        << each.workload << ::testing::PrintToString(each.nodes);
  }
}

TEST(CheckPlacements, MeasuresQuality) {
  const auto outcome = Check("preferred-anti-affinity", {0, 0, 3, 1});
  EXPECT_EQ(outcome.preferences, 4);
  EXPECT_EQ(outcome.preferences_met, 2);
  EXPECT_EQ(outcome.zone_skew, 3);
  EXPECT_EQ(outcome.node_stack, 2);
  EXPECT_GT(outcome.cpu_deviation, 0);
}

TEST_F(PropertyTest, ARepairedDecisionEqualsAFreshOne) {
  for (int seed = 1; seed <= 30; ++seed) {
    World world(seed);
    DemandCache cache;
    std::vector<PodPtr> pods(12);
    for (int step = 0; step < 400; ++step) {
      world.Change();
      for (PodPtr& pod : pods) {
        if (!pod || world.random().Chance(3)) pod = ToPod(world.Probe());
      }
      CompareCachedDecisions(world, pods, cache);
      ASSERT_FALSE(HasFailure())
          << "at step " << step << " of seed " << seed << ", in\n"
          << world.Describe();
    }
  }
  EXPECT_TRUE(seen_.contains("cached choice"));
}

}  // namespace
}  // namespace lodestone
