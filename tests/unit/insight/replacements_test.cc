// Every question that takes a pod away puts its template's pod in its place.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "insight/insight.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

std::string OnSsd(int cpus) {
  return "nodeSelector: {disk: ssd}, " +
         Requesting(absl::StrCat("cpu: ", cpus));
}

// web-0 runs on "old", against its rule, and web-1 on "new", which has three
// CPUs free.
class ReplacingTest : public QuestionTest {
 protected:
  ReplacingTest() {
    AddNode({.name = "old"});
    AddNode({.name = "new", .labels = "disk: ssd"});
    AddWeb("web-0", "old", 1);
    AddWeb("web-1", "new", 1);
  }

  void AddWeb(const std::string& name, const std::string& node, int cpus) {
    AddPod({.name = name,
            .node = node,
            .metadata = OwnedBy("web"),
            .spec = OnSsd(cpus)});
  }
  void SetTemplate(const PodYaml& pod) {
    index_.Upsert(MakeController({.name = "web", .pod = pod}));
  }
  void SetQuota(int cpus) {
    index_.Upsert(MakeObject(
        Kind::kResourceQuota,
        absl::StrCat("metadata: {name: q}, spec: {hard: {cpu: ", cpus, "}}")));
  }
  v1::SimulateResponse Simulated(const std::string& fields) {
    return Ask(&Simulate, "{" + fields + "}").value();
  }

  void ExpectReplaced() {
    EXPECT_THAT(Ask(&Rebalance, "{}")->moves(), SizeIs(1));
    EXPECT_EQ(Simulated("drains: [old]").evictions(0).new_node_name(), "new");
    EXPECT_THAT(Simulated("shrink: old").removable_nodes(), ElementsAre("old"));
  }
  void ExpectStranded(const std::string& why) {
    const auto plan = Ask(&Rebalance, "{}").value();
    EXPECT_THAT(plan.moves(), IsEmpty());
    ASSERT_THAT(plan.unmended(), SizeIs(1));
    EXPECT_THAT(plan.unmended(0).why(), HasSubstr(why));
    for (const char* what_if : {"drains: [old]", "failures: [old]"}) {
      const auto answer = Simulated(what_if);
      EXPECT_EQ(answer.evictions(0).new_node_name(), "") << what_if;
      EXPECT_THAT(answer.evictions(0).why_not(), HasSubstr(why)) << what_if;
    }
    EXPECT_EQ(Simulated("taints: [{nodes: old, change: 'x:NoExecute'}]")
                  .evictions(0)
                  .new_node_name(),
              "");
    EXPECT_THAT(Simulated("shrink: old").removable_nodes(), IsEmpty());
  }
};

TEST_F(ReplacingTest, TheTemplateMustFitAndNotThePodThatWasResized) {
  SetTemplate({.spec = OnSsd(3)});
  ExpectReplaced();
  EXPECT_THAT(Simulated("drains: [old]").notes(), IsEmpty());
  SetTemplate({.spec = OnSsd(4)});
  ExpectStranded("Insufficient cpu");
}

TEST_F(ReplacingTest, AFullQuotaTakesAReplacementAndALoweredOneDoesNot) {
  SetTemplate({.spec = OnSsd(1)});
  SetQuota(2);
  ExpectReplaced();
  SetQuota(1);
  ExpectStranded("ResourceQuota q");
}

TEST_F(ReplacingTest, EachReplacementUsesUpRoomAndQuotaAtItsOwnSize) {
  AddWeb("web-2", "old", 1);
  SetTemplate({.spec = OnSsd(2)});
  EXPECT_THAT(Ask(&Rebalance, "{}")->moves(), SizeIs(1));
  AddNode({.name = "spare", .labels = "disk: ssd"});
  EXPECT_THAT(Ask(&Rebalance, "{}")->moves(), SizeIs(2));
  SetQuota(4);
  EXPECT_THAT(Ask(&Rebalance, "{}")->moves(), SizeIs(1));
  const auto answer = Simulated("drains: [old]");
  EXPECT_NE(answer.evictions(0).new_node_name(), "");
  EXPECT_THAT(answer.evictions(1).why_not(), HasSubstr("ResourceQuota q"));
}

TEST_F(ReplacingTest, ATemplateThatNamesItsNodeComesBackToIt) {
  SetTemplate({.node = "old", .spec = OnSsd(1)});
  ExpectStranded("spec.nodeName");
}

TEST_F(ReplacingTest, AnUnknownTemplateIsNamed) {
  ExpectReplaced();
  const auto said = Contains(HasSubstr("default/web: the template is unknown"));
  EXPECT_THAT(Ask(&Rebalance, "{}")->notes(), said);
  EXPECT_THAT(Simulated("drains: [old]").notes(), said);
  EXPECT_THAT(Simulated("shrink: old").notes(), said);
}

TEST_F(ReplacingTest, WhatFitsOnlyIfNoWebhookEnlargesItIsNotJudged) {
  SetTemplate({.spec = OnSsd(1)});
  AddWeb("web-0", "old", 3);
  ExpectReplaced();
  EXPECT_THAT(Simulated("drains: [old]").not_judged(), IsEmpty());
  AddWeb("web-0", "old", 4);
  const auto answer = Simulated("drains: [old]");
  EXPECT_EQ(answer.evictions(0).new_node_name(), "new");
  EXPECT_THAT(answer.not_judged(), ElementsAre(HasSubstr("default/web")));
  EXPECT_THAT(Ask(&Rebalance, "{}")->moves(), IsEmpty());
  EXPECT_THAT(Simulated("shrink: old").removable_nodes(), IsEmpty());
  EXPECT_EQ(Simulated("grow: new, drains: [old]").nodes_needed(), 1);
}

TEST_F(ReplacingTest, AVictimIsReplacedFromItsTemplate) {
  const std::string urgent =
      "workloads: [{pod: {metadata: {name: urgent}, spec: {priority: 9, "
      "nodeSelector: {kubernetes.io/hostname: old}, " +
      Requesting("cpu: 4") + "}}}]";
  SetTemplate({.spec = OnSsd(3)});
  EXPECT_EQ(Simulated(urgent).evictions(0).new_node_name(), "new");
  SetTemplate({.spec = OnSsd(4)});
  EXPECT_EQ(Simulated(urgent).evictions(0).new_node_name(), "");
}

TEST_F(ReplacingTest, TheMoreImportantReplacementGoesFirstAndPreemptsNobody) {
  AddPod({.name = "batch",
          .node = "old",
          .metadata = OwnedBy("batch"),
          .spec = "priority: 5, " + Requesting("cpu: 3")});
  // Its class has been raised since it was created.
  index_.Upsert(
      MakeObject(Kind::kPriorityClass, "metadata: {name: gold}, value: 9"));
  SetTemplate({.spec = "priorityClassName: gold, " + OnSsd(3)});
  const auto answer = Simulated("drains: [old]");
  ASSERT_THAT(answer.evictions(), SizeIs(2));
  EXPECT_EQ(answer.evictions(1).pod(), "default/web-0");
  EXPECT_EQ(answer.evictions(1).new_node_name(), "new");
  EXPECT_EQ(answer.evictions(0).new_node_name(), "");
}

TEST_F(ReplacingTest, AGangOfAJobIsReplacedWholeAtItsTemplatesSize) {
  options_.scheduled_names = {"default-scheduler"};
  PodYaml member{.annotations = RulesAnnotation("gang: {name: g, minPods: 2}"),
                 .metadata = OwnedBy("train", "Job"),
                 .spec = Requesting("cpu: 1")};
  const auto placed = [&](const std::string& cpu) {
    index_.Upsert(MakeController({.kind = Kind::kJob,
                                  .name = "train",
                                  .pod = {.annotations = member.annotations,
                                          .spec = Requesting("cpu: " + cpu)}}));
    int count = 0;
    const auto answer = Simulated("drains: [old]");
    for (const auto& eviction : answer.evictions())
      count += eviction.new_node_name().empty() ? 0 : 1;
    return count;
  };
  AddWeb("web-0", "new", 0);
  member.node = "old";
  for (const char* name : {"train-a", "train-b"}) {
    member.name = name;
    AddPod(member);
  }
  EXPECT_EQ(placed("1500m"), 2);
  EXPECT_EQ(placed("2"), 0);
}

TEST_F(ReplacingTest, APodOfAManifestIsReplacedByItsLike) {
  index_.Upsert(MakeController({.kind = Kind::kStatefulSet,
                                .name = "db",
                                .pod = {.spec = Requesting("cpu: 9")}}));
  AddNode({.name = "spare", .labels = "disk: ssd"});
  const auto answer = Simulated(
      "failEach: kubernetes.io/hostname, workloads: [{statefulSet: {metadata: "
      "{name: db}, spec: {selector: {matchLabels: {app: db}}, template: "
      "{metadata: {labels: {app: db}}, spec: {" +
      Requesting("cpu: 1") + "}}}}}]");
  ASSERT_THAT(answer.outages(), SizeIs(3));
  for (const auto& outage : answer.outages()) EXPECT_TRUE(outage.survivable());
}

}  // namespace
}  // namespace lodestone
