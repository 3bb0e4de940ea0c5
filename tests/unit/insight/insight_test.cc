#include "insight/insight.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "kube/syntax.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kOwned[] =
    "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, "
    "controller: true}]";

class InsightTest : public QuestionTest {
 protected:
  std::vector<std::string> Fixes() {
    const auto answer = Ask(&ExplainPod, "podName: pod").value();
    std::vector<std::string> fixes;
    for (const auto& fix : answer.summary().fixes()) {
      fixes.push_back(absl::StrJoin(fix.changes(), " + "));
    }
    return fixes;
  }

  // "check subject" for each finding.
  std::vector<std::string> Audited() {
    const auto answer = Ask(&Audit, "{}").value();
    std::vector<std::string> findings;
    for (const auto& finding : answer.findings()) {
      findings.push_back(absl::StrCat(finding.check(), " ", finding.subject()));
    }
    return findings;
  }
};

TEST_F(InsightTest, AFixHasEveryChangeThatIsNeededAndNoOther) {
  AddNode({.name = "n1",
           .labels = "os: linux",
           .spec = "taints: [{key: team, effect: NoSchedule}]"});
  AddPod({.spec = "nodeSelector: {os: linux, disk: ssd}, " +
                  HardSpread("app: web", kHostname)});
  EXPECT_THAT(Fixes(), ElementsAre("drop disk=ssd from the nodeSelector + "
                                   "tolerate team:NoSchedule"));
}

TEST_F(InsightTest, APodIsMovedOnlyIfAnotherNodeTakesIt) {
  AddNode({.name = "n1"});
  AddPod({.name = "small",
          .node = "n1",
          .metadata = kOwned,
          .spec = Requesting("cpu: 1")});
  AddPod({.spec = Requesting("cpu: 4")});
  EXPECT_THAT(
      Fixes(),
      ElementsAre("add a node like n1",
                  "lower the cpu request of the container main from 4 to 3"));

  AddNode({.name = "n2", .allocatable = "cpu: 1, memory: 1Gi, pods: 9"});
  EXPECT_THAT(Fixes(), ::testing::Contains("move default/small from n1 to n2"));
}

TEST_F(InsightTest, TwoMovedPodsDoNotShareOnePlace) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2", .allocatable = "cpu: 2, memory: 1Gi, pods: 9"});
  for (const char* name : {"a", "b"})
    AddPod({.name = name,
            .node = "n1",
            .metadata = kOwned,
            .spec = Requesting("cpu: 2")});
  AddPod({.spec = Requesting("cpu: 4")});
  EXPECT_THAT(
      Fixes(),
      ElementsAre("add a node like n1",
                  "lower the cpu request of the container main from 4 to 2"));
}

TEST_F(InsightTest, AGangIsDescribedByDomainAlongWithTheNodes) {
  options_.scheduled_names = {"default-scheduler"};
  AddNode({.name = "a", .labels = "zone: a"});
  AddNode({.name = "b", .labels = "zone: b"});
  AddPod({.name = "other", .node = "a", .spec = Requesting("cpu: 1")});
  for (const char* name : {"pod", "fellow"}) {
    AddPod({.name = name,
            .annotations = RulesAnnotation(
                "gang: {name: g, minPods: 2, topologyKey: zone}"),
            .spec = Requesting("cpu: 2")});
  }
  const auto gang = Ask(&ExplainPod, "podName: pod").value().gang();
  EXPECT_EQ(gang.topology_key(), "zone");
  EXPECT_EQ(gang.needed(), 2);
  std::vector<std::string> said;
  for (const auto& domain : gang.domains()) {
    said.push_back(absl::StrCat(domain.value(), " takes ", domain.taken(),
                                domain.enough() ? ", enough" : ""));
  }
  for (const auto& placement : gang.placements())
    said.push_back(
        absl::StrCat(placement.pod(), " on ", placement.node_name()));
  EXPECT_THAT(said, ::testing::UnorderedElementsAre(
                        "a takes 1", "b takes 2, enough", "default/pod on b",
                        "default/fellow on b"));
  EXPECT_FALSE(Ask(&ExplainPod, "{podName: pod, omitNodes: true}")->has_gang());
}

TEST_F(InsightTest, QuestionsLeaveTheClusterAsItWas) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2"});
  for (const char* node : {"n1", "n2"}) {
    AddPod({.name = node,
            .node = node,
            .metadata = kOwned,
            .spec = Requesting("cpu: 1")});
  }
  AddPod({.spec = Requesting("cpu: 4")});
  const auto explained = [&] {
    return EncodeJson(Ask(&ExplainPod, "podName: pod").value());
  };
  const std::string before = explained();
  EXPECT_THAT(before, HasSubstr("move default/n1 from n1 to n2"));
  EXPECT_EQ(Ask(&Simulate, "drains: [n1]").value().evictions_size(), 1);
  Audited();
  EXPECT_EQ(explained(), before);
}

TEST_F(InsightTest, NoExecuteEvictsAfterTheTolerationsSeconds) {
  AddNode({.name = "n1"});
  const auto tolerating = [&](const char* name, absl::string_view fields) {
    AddPod({.name = name,
            .node = "n1",
            .spec = absl::StrCat("tolerations: [{operator: Exists, ", fields,
                                 "}]")});
  };
  tolerating("forever", "key: a");
  tolerating("awhile", "key: a, tolerationSeconds: 30");
  tolerating("other", "key: b");
  const auto answer =
      Ask(&Simulate, "taints: [{nodes: n1, change: 'a:NoExecute'}]").value();
  std::vector<std::string> evicted;
  for (const auto& eviction : answer.evictions()) {
    evicted.push_back(
        absl::StrCat(eviction.pod(), " ", eviction.after_seconds()));
  }
  EXPECT_THAT(evicted, ElementsAre("default/other 0", "default/awhile 30"));
}

TEST_F(InsightTest, ADrainSparesDaemonsAndNamesABudgetInItsWay) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2"});
  AddPod({.name = "agent",
          .node = "n1",
          .metadata = "ownerReferences: [{kind: DaemonSet, name: agent, "
                      "controller: true}]"});
  AddPod(
      {.name = "web", .node = "n1", .labels = "app: web", .metadata = kOwned});
  index_.Upsert(MakeObject(
      Kind::kPodDisruptionBudget,
      "metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}"));
  const auto answer = Ask(&Simulate, "drains: [n1]").value();
  ASSERT_EQ(answer.evictions_size(), 1);
  EXPECT_EQ(answer.evictions(0).pod(), "default/web");
  EXPECT_EQ(answer.evictions(0).new_node_name(), "n2");
  EXPECT_THAT(answer.drain_obstacles(),
              ElementsAre(HasSubstr("Budget default/web")));
  EXPECT_THAT(answer.notes(),
              ElementsAre(HasSubstr("the template is unknown")));
}

TEST_F(InsightTest, AReplicaSetKeepsItsPodsAndCountsHeadroom) {
  AddNode({.name = "n1"});
  AddPod({.node = "n1", .metadata = kOwned, .spec = Requesting("cpu: 2")});
  const auto answer = Ask(&Simulate, R"(
    headroom: true
    workloads:
      - replicaSet:
          metadata: {name: web}
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{resources: {limits: {cpu: 1}}}]})")
                          .value();
  EXPECT_EQ(answer.results(0).placed_count(), 1);
  EXPECT_EQ(answer.results(0).headroom(), 2);
}

TEST_F(InsightTest, APodWaitsForTheLaterOneThatItNeeds) {
  AddNode({.name = "n1"});
  const auto answer =
      Ask(&Simulate,
          absl::StrCat("workloads: [{pod: {metadata: {name: a}, spec: {",
                       "containers: [{}], ",
                       RequiredAffinity("app: b", kHostname), "}}}, ",
                       "{pod: {metadata: {name: b, labels: {app: b}}, spec: "
                       "{containers: [{}]}}}]"))
          .value();
  EXPECT_EQ(answer.results(0).placed_count(), 1);
}

TEST_F(InsightTest, AManifestIsRefusedAsTheApiServerWouldRefuseIt) {
  AddNode({.name = "n1"});
  for (const auto& [spec, error] :
       std::vector<std::pair<std::string, std::string>>{
           {"nodeSelector: {'a b': c}", "not a valid label key"},
           {"tolerations: [{value: x}]", "an empty key needs Exists"},
           {"tolerations: [{key: a, tolerationSeconds: 5}]", "NoExecute"},
           {"initContainers: [{resources: {requests: {cpu: 2}, limits: {cpu: "
            "1}}}]",
            "exceeds its limit"},
           {RequiredAffinity("app: b", "''"), "topologyKey"}}) {
    const auto answer = Ask(
        &ExplainPod, absl::StrCat("manifest: {pod: {metadata: {name: a}, ",
                                  "spec: {containers: [{}], ", spec, "}}}"));
    EXPECT_THAT(std::string(answer.status().message()), HasSubstr(error));
  }
}

TEST_F(InsightTest, AuditSparesTheFirstPodOfAGroupThatKeepsTogether) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2"});
  const std::string together = RequiredAffinity("app: a", kHostname);
  AddPod({.name = "a", .node = "n1", .labels = "app: a", .spec = together});
  EXPECT_THAT(Audited(), IsEmpty());

  AddPod({.name = "b", .node = "n2", .spec = together});
  EXPECT_THAT(Audited(), ElementsAre("InterPodAffinity Pod default/b"));
}

TEST_F(InsightTest, AuditNamesAServiceInOneRackOnlyIfThereAreOthers) {
  index_.Upsert(MakeObject(
      Kind::kService, "metadata: {name: web}, spec: {selector: {app: web}}"));
  for (const char* node : {"n1", "n2"}) {
    AddNode({.name = node, .labels = "rack: r1"});
    AddPod({.name = node, .node = node, .labels = "app: web"});
  }
  EXPECT_THAT(Audited(), IsEmpty());

  AddNode({.name = "n3", .labels = "rack: r2"});
  EXPECT_THAT(Audited(), ElementsAre("SingleDomain Service default/web"));
}

TEST(ParseSelector, ReadsKubectlsSyntax) {
  const Labels labels = MakePod({.labels = "env: qa, tier: '3'"})->labels;
  for (const char* text : {"", "env", "env=qa", "env == qa", "a!=b", "!a",
                           "env in (prod, qa),tier>2", "env notin (prod)"}) {
    EXPECT_TRUE(ParseSelector(text).value().Matches(labels)) << text;
  }
  for (const char* text : {"a", "!env", "env!=qa", "env=qa,tier<3", "env="}) {
    EXPECT_FALSE(ParseSelector(text).value().Matches(labels)) << text;
  }
  for (const char* text : {"env=qa,", "env in (qa", "a b", "tier>x", "=qa"}) {
    EXPECT_FALSE(ParseSelector(text).ok()) << text;
  }
}

}  // namespace
}  // namespace lodestone
