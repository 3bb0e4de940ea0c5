#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "tests/unit/scheduler/loop.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(SchedulerTest, AGangIsToldOnlyOnceItsLastMemberIsOverdue) {
  See(Member("a0", 2));
  EXPECT_EQ(Lead(), "");
  EXPECT_EQ(Run(absl::Seconds(1)), "WaitingForGang a0");
  See(Member("a1", 2));
  EXPECT_EQ(Run(), "bind a0 n0; bind a1 n0");
}

TEST_F(SchedulerTest, OfTwoGangsThatAreCompletedTogetherTheOlderGoesFirst) {
  for (const char* name : {"a0", "b0", "a1"}) See(Member(name, 3, "", 1));
  EXPECT_EQ(Lead(), "");
  for (const char* name : {"b1", "a2", "b2"}) See(Member(name, 3, "", 1));
  EXPECT_THAT(Run(), testing::StartsWith("bind a0 n0; bind a1 n0; bind a2 n0"));
}

TEST_F(SchedulerTest, ALostMembersPlaceIsKeptOnlyForAWhile) {
  See(Member("a0", 2, "n0"));
  See(Member("a1", 2, "n0"));
  See(Taking(2, "stranger"));
  EXPECT_EQ(Lead(), "Unschedulable stranger");
  engine_.Erase(*MakePod(Member("a1", 2)));
  EXPECT_EQ(Run(absl::Seconds(19)), "");
  EXPECT_EQ(Run(absl::Seconds(2)), "bind stranger n0");
}

TEST_F(SchedulerTest, AGangThatWasLeftPartlyBoundGoesFirstAfterATakeover) {
  See(Taking(2, "older"));
  See(Member("a0", 2, "n0"));
  See(Member("a1", 2));
  EXPECT_EQ(Lead(), "bind a1 n0; Unschedulable older");
}

TEST_F(SchedulerTest, AMemberWhoseBindingsKeepFailingTriesAnotherNode) {
  See(Member("a0", 1));
  EXPECT_EQ(Lead(), "bind a0 n0");
  engine_.Upsert(MakeNode({.name = "n1"}));
  for (const char* next : {"bind a0 n0", "bind a0 n0", "bind a0 n1"}) {
    api_.AnswerWrite(absl::PermissionDeniedError("no"));
    api_.AnswerWrite();
    EXPECT_EQ(engine_.GetStats().open_reservations, 1);
    EXPECT_THAT(Run(absl::Seconds(10)), HasSubstr(next));
  }
}

PodYaml Finite(PodYaml pod) {
  return With(std::move(pod), "restartPolicy: Never");
}

PodYaml OfJob(PodYaml pod, const std::string& job,
              const std::string& phase = "Pending") {
  absl::StrAppend(
      &pod.metadata,
      ", ownerReferences: [{kind: Job, controller: true, name: ", job, "}]");
  pod.status = "phase: " + phase;
  return pod;
}

// A gang of two whole nodes waits for n0, and n1 is free.
class GatheringTest : public SchedulerTest {
 protected:
  void Begin(const PodYaml& blocker, int priority = 0) {
    AddNodes(1);
    See(blocker);
    for (const char* name : {"a0", "a1"}) See(Member(name, 2, "", 4, priority));
    Lead();
  }
};

TEST_F(GatheringTest, NoRoomIsHeldForAPodThatWillNotGo) {
  Begin(Taking(1, "endless", "n0", 9));
  EXPECT_EQ(Holds(), 0);
  See(Taking(4, "small"));
  EXPECT_EQ(Run(), "bind small n1");
}

TEST_F(GatheringTest, RoomIsHeldForAPodThatIsLeaving) {
  PodYaml leaving = Taking(1, "leaving", "n0", 9);
  leaving.metadata = "deletionTimestamp: '2026-01-01T00:00:00Z'";
  Begin(leaving);
  EXPECT_EQ(Holds(), 2);
}

TEST_F(GatheringTest, PodsAreToldForWhatRoomIsHeld) {
  Begin(Finite(Taking(1, "job", "n0")));
  EXPECT_THAT((std::set{api_.patches().at("a0").held_node,
                        api_.patches().at("a1").held_node}),
              testing::ElementsAre("n0", "n1"));
  EXPECT_THAT(MessageOf("a0"), HasSubstr("takes 1 of 2"));
  PodYaml foreign = Taking(1, "foreign");
  foreign.ns = "other";
  See(foreign);
  See(Taking(1, "small"));
  Run();
  EXPECT_THAT(
      MessageOf("small"),
      HasSubstr("available: 2 node(s) had room that is held for the gang a."));
  EXPECT_THAT(
      MessageOf("foreign"),
      HasSubstr(
          "2 node(s) had room that is held for a gang of another namespace."));
}

TEST_F(GatheringTest, AHoldThatMakesNoProgressLapsesUntilThereIsSome) {
  const PodYaml first = Finite(Taking(1, "first", "n0"));
  See(Finite(Taking(1, "second", "n0")));
  Begin(first);
  Run(absl::Seconds(59));
  EXPECT_EQ(Holds(), 2);
  Run(absl::Seconds(2));
  EXPECT_EQ(Holds(), 0);
  Run(absl::Hours(1));
  EXPECT_EQ(Holds(), 0);

  engine_.Erase(*MakePod(first));
  Run();
  Run(absl::Seconds(119));
  EXPECT_EQ(Holds(), 2);
  See(Taking(4, "small"));
  EXPECT_THAT(Run(), Not(HasSubstr("bind")));
  EXPECT_THAT(Run(absl::Seconds(2)), HasSubstr("bind small n1"));
}

TEST_F(SchedulerTest, AGangWhoseBindingsAreAllRefusedGivesUpItsNodes) {
  for (const char* name : {"a0", "a1"}) See(Member(name, 2));
  Lead();
  for (int i = 0; i < 4; ++i) {
    Run(absl::Seconds(6));
    EXPECT_EQ(engine_.GetStats().open_reservations, 2);
    api_.AnswerWrites(absl::PermissionDeniedError("no"));
    api_.AnswerWrites();
  }
  See(Taking(4, "stranger"));
  EXPECT_THAT(Run(), HasSubstr("bind stranger n0"));
}

TEST_F(SchedulerTest, MembersThatHaveSucceededCount) {
  for (const char* name : {"a0", "a1", "a2"})
    See(OfJob(Member(name, 4, "n0"), "train", "Succeeded"));
  See(OfJob(Member("a3", 4), "train"));
  EXPECT_EQ(Lead(), "bind a3 n0");
}

TEST_F(SchedulerTest, AMemberThatSucceedsLeavesNoPlaceHeld) {
  for (const char* name : {"a0", "a1"})
    See(OfJob(Member(name, 2, "n0"), "train", "Running"));
  See(Taking(2, "stranger"));
  Lead();
  See(OfJob(Member("a0", 2, "n0"), "train", "Succeeded"));
  EXPECT_EQ(Run(), "bind stranger n0");
}

TEST_F(SchedulerTest, AJobsOwnCountServesOnceItsPodsAreGone) {
  See(OfJob(Member("a4", 4), "train"));
  EXPECT_EQ(Lead(), "");
  See(Kind::kJob, "metadata: {name: train}, status: {succeeded: 2}");
  EXPECT_EQ(Run(), "bind a4 n0");
}

TEST_F(SchedulerTest, AnEarlierRunDoesNotMakeAGangWhole) {
  for (const char* name : {"a0", "a1"})
    See(OfJob(Member(name, 2, "n0"), "monday", "Succeeded"));
  See(OfJob(Member("a2", 2), "tuesday"));
  EXPECT_EQ(Lead(), "");
}

class LocalVolumesTest : public SchedulerTest {
 protected:
  LocalVolumesTest() {
    See(Kind::kStorageClass,
        "metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, "
        "volumeBindingMode: WaitForFirstConsumer");
  }
  void AddVolumes(int count) {
    for (int i = 0; i < count; ++i)
      See(Kind::kPersistentVolume,
          absl::StrCat("metadata: {name: disk", i,
                       "}, spec: {storageClassName: local}"));
  }
  void SeeWithClaim(const PodYaml& pod) {
    See(Kind::kPersistentVolumeClaim,
        absl::StrCat("metadata: {name: ", pod.name,
                     ", uid: x}, spec: {storageClassName: local}"));
    See(With(pod, absl::StrCat(
                      "volumes: [{name: v, persistentVolumeClaim: {claimName: ",
                      pod.name, "}}]")));
  }
};

TEST_F(LocalVolumesTest, TwoGangsDoNotSplitThem) {
  AddVolumes(3);
  for (const char* name : {"a0", "b0", "a1", "b1"})
    SeeWithClaim(Member(name, 2, "", 0));
  EXPECT_EQ(Lead(),
            "patch disk0; patch disk1; Unschedulable b0; Unschedulable b1");
}

TEST_F(LocalVolumesTest, APreemptorKeepsItsVolumeWhileItsVictimLeaves) {
  AddVolumes(1);
  See(Taking(4, "victim", "n0"));
  SeeWithClaim(Taking(4, "urgent", "", 9));
  Lead();
  SeeWithClaim(Taking(0, "thief"));
  EXPECT_EQ(Run(), "Unschedulable thief");
  EXPECT_THAT(MessageOf("thief"), HasSubstr("held for a nominated pod"));
}

TEST_F(SchedulerTest, APreemptorSparesAGangOnItsNode) {
  PodYaml member = Member("a0", 1, "n0");
  PodYaml lone = Taking(2, "lone", "n0");
  // Otherwise the pod that started later would go.
  member.status = "startTime: '2026-01-02T00:00:00Z'";
  lone.status = "startTime: '2026-01-01T00:00:00Z'";
  See(member);
  See(lone);
  See(Taking(2, "urgent", "", 9));
  EXPECT_EQ(Lead(), "PreemptionByScheduler lone; nominate urgent n0");
}

TEST_F(SchedulerTest, APreemptorSparesAGangHoweverManyNodesItHas) {
  AddNodes(150);
  for (int i = 0; i < 150; ++i)
    See(Member(absl::StrCat("a", i), 150, absl::StrCat("n", i), 4));
  See(Taking(4, "lone", "n150"));
  See(Taking(4, "urgent", "", 9));
  EXPECT_EQ(Lead(), "PreemptionByScheduler lone; nominate urgent n150");
}

PodYaml InPodGroup(const std::string& name, const std::string& annotations = "",
                   int cpus = 4) {
  PodYaml pod = Taking(cpus, name);
  pod.annotations = "scheduling.k8s.io/group-name: train, " + annotations;
  return pod;
}

class PodGroupTest : public SchedulerTest {
 protected:
  void SeeGroup(const std::string& spec, const std::string& phase = "Running") {
    See(Kind::kVolcanoPodGroup,
        absl::StrCat("metadata: {name: train}, spec: {", spec,
                     "}, status: {phase: ", phase, "}"));
  }
};

TEST_F(PodGroupTest, TasksThatAddUpToMoreThanMinMemberAreIgnored) {
  SeeGroup("minMember: 1, minTaskMember: {master: 1, worker: 2}");
  See(InPodGroup("worker", "volcano.sh/task-spec: worker"));
  EXPECT_EQ(Lead(), "bind worker n0");
}

TEST_F(PodGroupTest, AHardTopologyOfASubGroupIsNotJudged) {
  SeeGroup("minMember: 1, subGroupPolicy: [{networkTopology: {mode: hard}}]");
  See(InPodGroup("worker"));
  Lead();
  EXPECT_EQ(Run(absl::Seconds(1)), "SchedulerError worker");
}

TEST_F(PodGroupTest, ALeaderMayNeedABlockAndItsWorkersARack) {
  AddNodes(1, "block: b, rack: r1");
  AddNodes(2, "block: b, rack: r2");
  SeeGroup("minMember: 3");
  See(InPodGroup("leader", "kueue.x-k8s.io/podset-required-topology: block"));
  for (const char* name : {"w0", "w1"})
    See(InPodGroup(name, "kueue.x-k8s.io/podset-required-topology: rack"));
  EXPECT_THAT(Lead(), testing::MatchesRegex(
                          "bind leader n1; bind w0 n[23]; bind w1 n[23]"));
}

TEST_F(PodGroupTest, EachPodSetGetsADomainThatTakesItWhole) {
  AddNodes(1, "rack: r1");
  AddNodes(2, "rack: r2");
  AddNodes(2, "rack: r3");
  SeeGroup("minMember: 4");
  for (const std::string name : {"p0", "p1", "w0", "w1"})
    See(InPodGroup(name,
                   "kueue.x-k8s.io/podset-required-topology: rack, "
                   "volcano.sh/task-spec: " +
                       name.substr(0, 1)));
  EXPECT_THAT(
      Lead(),
      testing::MatchesRegex(
          "bind p0 n[23]; bind p1 n[23]; bind w0 n[45]; bind w1 n[45]"));
}

TEST_F(PodGroupTest, AGroupThatWaitsForItsPodsIsLetIn) {
  SeeGroup("minMember: 2", "Pending");
  EXPECT_EQ(Lead(), "patch train");
}

TEST_F(PodGroupTest, AGroupOfAnotherSchedulersPodsIsLeftAlone) {
  SeeGroup("minMember: 2", "Pending");
  See({.annotations = "scheduling.k8s.io/group-name: train",
       .spec = "schedulerName: volcano"});
  EXPECT_EQ(Lead(), "");
}

TEST_F(PodGroupTest, AGroupIsLeftToVolcanosSchedulerIfThatRuns) {
  SeeGroup("minMember: 2", "Pending");
  See({.ns = "volcano-system",
       .node = "n0",
       .labels = "app: volcano-scheduler"});
  EXPECT_EQ(Lead(), "");
  SeeGroup("minMember: 2, queue: own", "Pending");
  EXPECT_EQ(Run(), "patch train");
}

TEST_F(PodGroupTest, AGroupOfAQueueIsLeftAloneUntilItHasOwnPods) {
  SeeGroup("minMember: 2, queue: research", "Pending");
  EXPECT_EQ(Lead(), "");
  See(InPodGroup("worker"));
  EXPECT_EQ(Run(), "patch train");
}

}  // namespace

}  // namespace lodestone
