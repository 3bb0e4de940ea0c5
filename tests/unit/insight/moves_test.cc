#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "insight/insight.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr char kNeedsC[] = "nodeSelector: {zone: c}";

class MovesTest : public QuestionTest {
 protected:
  MovesTest() {
    for (const char* name : {"a", "b", "c"})
      AddNode({.name = name, .labels = absl::StrCat("zone: ", name)});
  }

  // One replica like `pod` for each letter of `nodes`.
  void AddReplicas(const std::string& nodes, PodYaml pod) {
    if (pod.labels.empty()) pod.labels = "app: web";
    if (pod.metadata.empty()) pod.metadata = OwnedBy("web");
    for (int i = 0; const char node : nodes) {
      pod.name = absl::StrCat("web-", i++);
      pod.node = node;
      AddPod(pod);
    }
  }

  // "pod from>to" for each.
  std::vector<std::string> Moves() {
    std::vector<std::string> moves;
    const auto plan = Ask(&Rebalance, "{}").value();
    for (const auto& move : plan.moves())
      moves.push_back(
          absl::StrCat(move.pod(), " ", move.from(), ">", move.to()));
    return moves;
  }

  std::string WhyNot() {
    const auto plan = Ask(&Rebalance, "{}").value();
    return plan.moves().empty() && plan.unmended_size() == 1
               ? plan.unmended(0).why()
               : "moved";
  }
};

TEST_F(MovesTest, AnEmptyZoneGetsAThird) {
  AddReplicas(std::string(15, 'a') + std::string(15, 'b'),
              {.spec = HardSpread("app: web", "zone")});
  EXPECT_THAT(Moves(), SizeIs(10));
  EXPECT_THAT(Moves(), Each(EndsWith(">c")));
  EXPECT_THAT(Ask(&Audit, "{}")->findings(0).pods(), SizeIs(30));
}

TEST_F(MovesTest, NothingMovesIfTheEmptierZoneHasNoRoom) {
  AddReplicas("aabb", {.spec = HardSpread("app: web", "zone") + ", " +
                               Requesting("cpu: 1")});
  AddPod({.name = "full", .node = "c", .spec = Requesting("cpu: 4")});
  EXPECT_THAT(WhyNot(), HasSubstr("Insufficient cpu"));
}

TEST_F(MovesTest, ARelaxedRuleIsMendedOnceItCanBeMet) {
  AddReplicas(
      "aaaaaabbbbbb",
      {.annotations = RulesAnnotation(
           "topologySpread: [{maxSkew: 1, topologyKey: zone, labelSelector: "
           "{matchLabels: {app: web}}, relaxAfter: 1m}]"),
       .metadata =
           OwnedBy("web") + ", creationTimestamp: '2020-01-01T00:00:00Z'"});
  EXPECT_THAT(Moves(), SizeIs(4));
  EXPECT_EQ(Ask(&Audit, "{}")->findings(0).check(), "CouldBeMet");
  AddNode({.name = "c", .labels = "zone: c", .spec = "unschedulable: true"});
  EXPECT_THAT(Moves(), IsEmpty());
  EXPECT_THAT(Ask(&Audit, "{}")->findings(), IsEmpty());
  EXPECT_THAT(Ask(&Rebalance, "{}")->unmended(), IsEmpty());
}

TEST_F(MovesTest, APodThatAnotherNeedsNearStays) {
  AddReplicas("ac", {.spec = kNeedsC});
  AddPod({.name = "client",
          .node = "a",
          .spec = RequiredAffinity("app: web", "zone")});
  EXPECT_EQ(WhyNot(), "a move would break a rule of default/client");
}

TEST_F(MovesTest, APodStaysIfItsLeavingWouldSkewAThirdZone) {
  AddReplicas("ac", {.spec = kNeedsC});
  AddPod({.name = "one", .node = "b", .labels = "app: web"});
  AddPod(
      {.name = "client", .node = "b", .spec = HardSpread("app: web", "zone")});
  EXPECT_EQ(WhyNot(), "moved");
  AddPod({.name = "two", .node = "b", .labels = "app: web"});
  EXPECT_EQ(WhyNot(), "a move would break a rule of default/client");
}

TEST_F(MovesTest, TheIntruderMovesIfThePodThatItOffendsCannot) {
  AddReplicas("ac", {});
  AddPod({.name = "bare",
          .node = "a",
          .spec = RequiredAntiAffinity("app: web", "zone")});
  EXPECT_THAT(Moves(), ElementsAre(HasSubstr("default/web-0 a>")));
}

TEST_F(MovesTest, ATerminatingPodMovesNobodyButKeepsAReplacementOut) {
  const std::string apart = RequiredAntiAffinity("app: web", "zone");
  const std::string leaving =
      OwnedBy("web") + ", deletionTimestamp: '2020-01-01T00:00:00Z'";
  AddReplicas("ab", {.spec = apart});
  AddPod({.name = "old",
          .node = "a",
          .labels = "app: web",
          .metadata = leaving,
          .spec = apart});
  EXPECT_THAT(Moves(), IsEmpty());
  AddReplicas("aba", {.spec = apart});
  EXPECT_THAT(Moves(), ElementsAre(EndsWith("a>c")));
  AddPod({.name = "old",
          .node = "c",
          .labels = "app: web",
          .metadata = leaving,
          .spec = apart});
  EXPECT_THAT(WhyNot(), HasSubstr("terminating"));
}

TEST_F(MovesTest, SomePodsAreNeverMoved) {
  const std::vector<std::pair<PodYaml, std::string>> cases = {
      {{}, "moved"},
      {{.metadata = "generation: 1"}, "no controller"},
      {{.metadata = OwnedBy("web", "DaemonSet")}, "belongs to its node"},
      {{.metadata = OwnedBy("web", "Job")}, "of a Job"},
      {{.labels = "scheduling.x-k8s.io/pod-group: g"}, "gang"},
      {{.spec = "priority: 2000000000"}, "critical"},
      {{.spec = "volumes: [{name: data, hostPath: {}}]"},
       "local data in the volume data"},
      {{.spec = "volumes: [{name: data, emptyDir: {}}]"}, "local data"},
      {{.spec = "volumes: [{name: data, emptyDir: {medium: Memory}}]"},
       "moved"},
      {{.annotations = "cluster-autoscaler.kubernetes.io/"
                       "safe-to-evict-local-volumes: 'x, data'",
        .spec = "volumes: [{name: data, emptyDir: {}}]"},
       "moved"},
      {{.annotations =
            "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'"},
       "safe-to-evict"},
      {{.annotations =
            "descheduler.alpha.kubernetes.io/prefer-no-eviction: ''"},
       "prefer-no-eviction"},
      {{.annotations = "karpenter.sh/do-not-disrupt: 'true'",
        .status = "startTime: '2020-01-01T00:00:00Z'"},
       "do-not-disrupt"},
      {{.annotations = "karpenter.sh/do-not-disrupt: 1h",
        .status = "startTime: '2020-01-01T00:00:00Z'"},
       "moved"},
  };
  for (auto [pod, why] : cases) {
    pod.spec = absl::StrCat(kNeedsC, ", ", pod.spec);
    AddReplicas("ac", pod);
    EXPECT_THAT(WhyNot(), HasSubstr(why));
  }
}

TEST_F(MovesTest, AWorkloadKeepsItsOnlyReadyReplicaAndFinishesItsRollout) {
  AddReplicas("a", {.labels = "pod-template-hash: v1",
                    .metadata = OwnedBy("web-v1"),
                    .spec = kNeedsC});
  EXPECT_THAT(WhyNot(), HasSubstr("only ready replica"));
  PodYaml other{.name = "other",
                .node = "c",
                .labels = "pod-template-hash: v1",
                .metadata = OwnedBy("web-v1"),
                .status = "phase: Pending"};
  AddPod(other);
  EXPECT_THAT(WhyNot(), HasSubstr("only ready replica"));
  other.status = "phase: Running";
  AddPod(other);
  EXPECT_EQ(WhyNot(), "moved");
  AddPod({.name = "next",
          .node = "c",
          .labels = "pod-template-hash: v2",
          .metadata = OwnedBy("web-v2")});
  EXPECT_THAT(WhyNot(), HasSubstr("rollout"));
}

}  // namespace
}  // namespace lodestone
