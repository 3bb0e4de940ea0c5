#include "workloads/replacements.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "index/index.h"
#include "index/savepoint.h"
#include "tests/support/objects.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

constexpr char kMesh[] = "{name: proxy, resources: {requests: {cpu: 500m}}}";

std::string Main(absl::string_view cpu) {
  return absl::StrCat("{name: main, resources: {requests: {cpu: ", cpu, "}}}");
}

int64_t CpuOf(const PodPtr& pod) { return pod->spec->demand.requests.cpu; }

class ReplacementsTest : public ::testing::Test {
 protected:
  void Add(Kind kind, absl::string_view fields) {
    index_.Upsert(MakeObject(kind, fields));
  }
  // The template of the ReplicaSet web.
  void SetTemplate(const std::string& spec, const std::string& metadata = "") {
    index_.Upsert(MakeController(
        {.name = "web", .metadata = metadata, .pod = {.spec = spec}}));
  }
  Replacement Replace(PodYaml pod, absl::string_view kind = "ReplicaSet") {
    pod.node = "n1";
    pod.metadata = OwnedBy("web", kind);
    return Replacements(index_.objects()).For(*MakePod(pod));
  }

  Index index_;
};

TEST_F(ReplacementsTest, APodThatWasResizedDownComesBackAsLargeAsItsTemplate) {
  for (const Kind kind : {Kind::kReplicaSet, Kind::kStatefulSet, Kind::kJob}) {
    index_.Upsert(MakeController(
        {.kind = kind, .name = "web", .pod = {.spec = Requesting("cpu: 4")}}));
    const Replacement made = Replace(
        {.name = "web-0", .spec = Requesting("cpu: 1")}, InfoOf(kind).name);
    EXPECT_EQ(CpuOf(made.pod), 4000);
    EXPECT_EQ(made.pod->name, "web-0");
    EXPECT_TRUE(made.pod->node_name.empty());
    EXPECT_EQ(made.lenient, nullptr);
    EXPECT_EQ(made.assumption, "");
  }
}

TEST_F(ReplacementsTest, APodThatIsLargerThanItsTemplateLeavesADoubt) {
  SetTemplate(Requesting("cpu: 1"));
  const Replacement made = Replace({.spec = Requesting("cpu: 3")});
  EXPECT_EQ(CpuOf(made.pod), 3000);
  ASSERT_NE(made.lenient, nullptr);
  EXPECT_EQ(CpuOf(made.lenient), 1000);
  EXPECT_THAT(std::string(made.assumption), HasSubstr("webhook"));
}

TEST_F(ReplacementsTest,
       AnInjectedSidecarIsAddedToTheTemplateEvenAfterAResize) {
  SetTemplate(Requesting("cpu: 2"));
  for (const std::string& spec :
       {absl::StrCat("containers: [", Main("2"), ", ", kMesh, "]"),
        absl::StrCat("containers: [", Main("1"), ", ", kMesh, "]"),
        absl::StrCat("containers: [", Main("1"),
                     "], initContainers: [{name: proxy, restartPolicy: Always, "
                     "resources: {requests: {cpu: 500m}}}]")}) {
    const Replacement made = Replace({.spec = spec});
    EXPECT_EQ(CpuOf(made.pod), 2500) << spec;
    EXPECT_EQ(made.lenient, nullptr) << spec;
  }
}

TEST_F(ReplacementsTest, ARuleThatWasAddedStaysAndOneThatWasChangedDoesNot) {
  const std::string main = Requesting("cpu: 1");
  const PodYaml pod{.spec = "nodeSelector: {disk: ssd, team: a}, " + main};
  const auto selector = [](const PodPtr& each) {
    return each->spec->node_selector.requirements.size();
  };
  SetTemplate("nodeSelector: {disk: ssd}, " + main, OwnedBy("d", "Deployment"));
  EXPECT_EQ(selector(Replace(pod).pod), 2);
  EXPECT_EQ(Replace(pod).lenient, nullptr);
  // The template of a bare ReplicaSet can have been edited.
  SetTemplate("nodeSelector: {disk: ssd}, " + main);
  EXPECT_EQ(selector(Replace(pod).pod), 2);
  EXPECT_EQ(selector(Replace(pod).lenient), 1);
  SetTemplate("nodeSelector: {disk: hdd}, " + main);
  EXPECT_EQ(Replace(pod).pod->spec->node_selector.ToString(), "disk=hdd");
}

TEST_F(ReplacementsTest, OnlyAnExtendedResourcesTolerationIsCountedOn) {
  const std::string gpu = Requesting("example.com/gpu: 1");
  SetTemplate(gpu);
  const Replacement made = Replace(
      {.spec = "tolerations: [{key: example.com/gpu, operator: Exists}, "
               "{key: repair, operator: Exists}], " +
               gpu});
  EXPECT_FALSE(made.pod->spec->IsKeptOffBy({Symbol("example.com/gpu")}));
  EXPECT_TRUE(made.pod->spec->IsKeptOffBy({Symbol("repair")}));
  EXPECT_FALSE(made.lenient->spec->IsKeptOffBy({Symbol("repair")}));
}

TEST_F(ReplacementsTest, AdmissionGoesByTodaysObjects) {
  SetTemplate("priorityClassName: gold, containers: [{name: main}]");
  const PodYaml pod{.spec = "priority: 9, " + Requesting("cpu: 1")};
  EXPECT_THAT(std::string(Replace(pod).refusal.message()),
              HasSubstr("PriorityClass gold does not exist"));
  Add(Kind::kPriorityClass, "metadata: {name: gold}, value: 2");
  Add(Kind::kLimitRange,
      "metadata: {name: sizes}, spec: {limits: [{type: Container, "
      "defaultRequest: {cpu: 3}}]}");
  const Replacement made = Replace(pod);
  EXPECT_EQ(made.refusal, absl::OkStatus());
  EXPECT_EQ(made.pod->spec->priority, 2);
  EXPECT_EQ(CpuOf(made.pod), 3000);
}

TEST_F(ReplacementsTest, WhatCouldNotBeReadIsSaid) {
  const PodYaml pod{.spec = "priority: 9, " + Requesting("cpu: 1")};
  EXPECT_FALSE(Replace(pod).is_known);
  EXPECT_THAT(std::string(Replace(pod).assumption), HasSubstr("template"));
  EXPECT_EQ(CpuOf(Replace(pod).pod), 1000);
  SetTemplate("priorityClassName: gold, " + Requesting("cpu: 2"));
  KindSet unlisted;
  unlisted[Kind::kResourceQuota] = unlisted[Kind::kPriorityClass] = true;
  index_.SetUnlisted(unlisted);
  const Replacement made = Replace(pod);
  EXPECT_FALSE(made.is_known);
  EXPECT_THAT(std::string(made.assumption), HasSubstr("ResourceQuotas"));
  EXPECT_EQ(CpuOf(made.pod), 2000);
  EXPECT_EQ(made.pod->spec->priority, 9);
}

TEST_F(ReplacementsTest, AStatefulSetKeepsEachPodsClaimAndHonoursItsPartition) {
  index_.Upsert(MakeController(
      {.kind = Kind::kStatefulSet,
       .name = "web",
       .pod = {.spec = Requesting("cpu: 4")},
       .spec = "updateStrategy: {rollingUpdate: {partition: 1}}, "
               "volumeClaimTemplates: [{metadata: {name: data}}]",
       .status = "updateRevision: new"}));
  Replacements replacements(index_.objects());
  const auto replace = [&](const std::string& name) {
    return replacements.For(*MakePod({.name = name,
                                      .node = "n1",
                                      .labels = "controller-revision-hash: old",
                                      .metadata = OwnedBy("web", "StatefulSet"),
                                      .spec = Requesting("cpu: 1")}));
  };
  EXPECT_FALSE(replace("web-0").is_known);
  for (const std::string name : {"web-1", "web-2"}) {
    const PodPtr pod = replace(name).pod;
    EXPECT_EQ(CpuOf(pod), 4000);
    EXPECT_EQ(pod->claims->mounts.at(0).claim.str(), "data-" + name);
    EXPECT_EQ(*pod->labels.Find(Symbol("controller-revision-hash")), "new");
  }
}

TEST_F(ReplacementsTest, AQuotaRefundsTheOldPodAndASavepointUndoesACharge) {
  const PodPtr pod = MakePod({.node = "n1", .spec = Requesting("cpu: 1500m")});
  index_.Upsert(pod);
  Add(Kind::kResourceQuota, "metadata: {name: q}, spec: {hard: {cpu: 2}}");
  CountQuotas(index_);
  EXPECT_FALSE(CheckQuotas(index_.objects(), *pod).ok());
  EXPECT_TRUE(CheckQuotas(index_.objects(), *pod, pod.get()).ok());
  {
    const Savepoint tried(index_);
    RefundQuotas(index_, *pod);
    EXPECT_TRUE(ChargeQuotas(index_, *pod).ok());
    EXPECT_FALSE(ChargeQuotas(index_, *pod).ok());
    RefundQuotas(index_, *pod);
  }
  EXPECT_FALSE(CheckQuotas(index_.objects(), *pod).ok());
}

}  // namespace
}  // namespace lodestone
