// Questions follow the plan that a scheduler would.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "insight/insight.h"
#include "tests/support/objects.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PlansTest : public QuestionTest {
 protected:
  v1::ExplainResponse Explained() {
    return Ask(&ExplainPod, "podName: pod").value();
  }
};

TEST_F(PlansTest, ANominatedPodThatFitsIsShownOnItsNode) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2"});
  AddPod({.name = "other", .node = "n2", .spec = Requesting("cpu: 2")});
  AddPod({.spec = Requesting("cpu: 1"), .status = "nominatedNodeName: n2"});
  EXPECT_EQ(Explained().summary().best(0).name(), "n2");
}

TEST_F(PlansTest, APodWhoseVictimsAreLeavingGetsNoNewOnes) {
  AddNode({.name = "n1"});
  AddNode({.name = "n2"});
  AddPod({.name = "victim",
          .node = "n1",
          .metadata = "deletionTimestamp: '2026-01-01T00:00:00Z'",
          .spec = Requesting("cpu: 4"),
          .status = "conditions: [{type: DisruptionTarget, status: 'True', "
                    "reason: PreemptionByScheduler}]"});
  AddPod({.name = "least",
          .node = "n2",
          .spec = "priority: -1, " + Requesting("cpu: 4")});
  AddPod({.spec = "priority: 9, " + Requesting("cpu: 4"),
          .status = "nominatedNodeName: n1"});
  const v1::Summary summary = Explained().summary();
  EXPECT_EQ(summary.eventually().node_name(), "n1");
  EXPECT_THAT(summary.eventually().victims(), ElementsAre("default/victim"));
  EXPECT_TRUE(summary.fixes().empty());
}

TEST_F(PlansTest, RoomThatANomineeIsToTakeIsNamed) {
  AddNode({.name = "n1"});
  AddPod({.name = "nominee",
          .spec = Requesting("cpu: 4"),
          .status = "nominatedNodeName: n1"});
  AddPod({.spec = Requesting("cpu: 1")});
  EXPECT_THAT(Explained().notes(),
              Contains(HasSubstr("held for default/nominee")));
}

TEST_F(PlansTest, EachMemberOfAnIgnoredGangIsJudgedByItsOwnVolume) {
  AddNode({.name = "n1"});
  for (const std::string name : {"a", "b"}) {
    AddPod({.name = name,
            .labels = "scheduling.x-k8s.io/pod-group: g",
            .spec = absl::StrCat(
                "volumes: [{name: v, persistentVolumeClaim: {claimName: ", name,
                "}}]")});
  }
  index_.Upsert(MakeObject(Kind::kStorageClass,
                           "metadata: {name: late}, provisioner: disk, "
                           "volumeBindingMode: WaitForFirstConsumer"));
  index_.Upsert(
      MakeObject(Kind::kPersistentVolumeClaim,
                 "metadata: {name: b}, spec: {storageClassName: late}"));
  const auto pending =
      Ask(&Simulate, "copyNodes: [{nodes: n1, count: 1}]").value().pending();
  ASSERT_EQ(pending.size(), 2);
  EXPECT_THAT(pending[0].why_not(), HasSubstr("\"a\" not found"));
  EXPECT_NE(pending[1].node_name(), "");
}

}  // namespace

}  // namespace lodestone
