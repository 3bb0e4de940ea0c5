// No pod holds up, crowds out or needlessly rewrites another.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "tests/unit/scheduler/loop.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Each reading of the clock takes time, so a search of many nodes runs out of
// it. A budget protects every victim, so no node can be ruled out untried.
class SlowPlanTest : public SchedulerTest {
 protected:
  SlowPlanTest() {
    AddNodes(39);
    engine_.Upsert(MakeObject(Kind::kPodDisruptionBudget,
                              "metadata: {name: all}, spec: {selector: "
                              "{matchLabels: {app: filler}}}"));
    for (int i = 0; i < 40; ++i) {
      PodYaml filler = Taking(3, absl::StrCat("filler", i),
                              absl::StrCat("n", i), i == 7 ? -1 : 0);
      filler.labels = "app: filler";
      See(filler);
    }
    clock_.AdvanceAtEachReading(absl::Milliseconds(2));
    plans_slowly_ = false;
  }
  std::string RunSlowly() {
    plans_slowly_ = true;
    return Run(absl::Seconds(3));
  }
};

TEST_F(SlowPlanTest, APodThatIsSlowToPlanHoldsUpNoOtherAndIsThenPlaced) {
  See(Taking(4, "slow", "", 9));
  See(With(Taking(1, "plain"), "nodeSelector: {kubernetes.io/hostname: n3}"));
  EXPECT_EQ(Lead(), "bind plain n3");
  EXPECT_EQ(RunSlowly(), "PreemptionByScheduler filler7; nominate slow n7");
}

TEST_F(SlowPlanTest, APlanIsNotCarriedOutOnceTheClusterHasOutdatedIt) {
  See(Taking(4, "slow", "", 9));
  EXPECT_EQ(Lead(), "");
  ASSERT_TRUE(scheduler_.StepSlowly());
  See(Taking(1, "peer", "n7", 9));
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(RunSlowly(),
              testing::AllOf(HasSubstr("nominate slow"), Not(HasSubstr("n7"))));
}

TEST_F(SlowPlanTest, NobodyIsEvictedIfRoomHasComeSinceThePlanWasMade) {
  See(Taking(4, "slow", "", 9));
  EXPECT_EQ(Lead(), "");
  ASSERT_TRUE(scheduler_.StepSlowly());
  engine_.Erase(*MakePod(Taking(3, "filler20")));
  EXPECT_EQ(Run(), "bind slow n20");
}

TEST_F(SlowPlanTest, ALargeGangIsPlacedWholeThoughANodeHasFilledMeanwhile) {
  for (int i = 0; i < 30; ++i) See(Member(absl::StrCat("a", i), 30, "", 1));
  EXPECT_EQ(Lead(), "");
  ASSERT_TRUE(scheduler_.StepSlowly());
  for (int i = 0; i < 10; ++i)
    See(Taking(1, absl::StrCat("late", i), absl::StrCat("n", i)));
  const std::string requests = Run();
  EXPECT_EQ(engine_.GetStats().open_reservations, 30) << requests;
  EXPECT_THAT(requests, Not(testing::ContainsRegex(" n[0-9](;|$)")));
}

TEST_F(SchedulerTest, TheBindingsOfALargeGangTakeTurnsWithOtherPods) {
  for (int i = 0; i < 100; ++i)
    See(Member(absl::StrCat("a", i), 100, "", 0, 9));
  See(Taking(1, "plain"));
  EXPECT_THAT(Lead(), Not(HasSubstr("plain")));
  for (int i = 0; i < 2; ++i) api_.AnswerWrite();
  EXPECT_THAT(Run(), HasSubstr("bind plain n0"));
}

TEST_F(SchedulerTest, NoBindingWaitsForTheConditionsOfOtherPods) {
  for (int i = 0; i < 100; ++i) See(Taking(5, absl::StrCat("large", i)));
  See(Taking(1, "plain"));
  EXPECT_THAT(Lead(), testing::AllOf(HasSubstr("bind plain n0"),
                                     Not(HasSubstr("large99"))));
  for (int i = 0; i < 3; ++i) {
    api_.AnswerWrites();
    Run();
  }
  EXPECT_EQ(api_.patches().size(), 100);
}

TEST_F(SchedulerTest, CordoningNodesRewritesNoPod) {
  AddNodes(5);
  for (int i = 0; i < 6; ++i)
    See(Taking(4, absl::StrCat("filler", i), absl::StrCat("n", i)));
  for (const char* name : {"p0", "p1"}) See(Taking(1, name));
  // No node is large enough for the first gang. Pods hold the second one's
  // room.
  std::vector<PodYaml> members = {Member("a0", 1, "", 5), Member("b0", 1)};
  for (const PodYaml& member : members) See(member);
  EXPECT_EQ(
      Lead(),
      "Unschedulable p0; Unschedulable p1; Unschedulable a0; Unschedulable b0");
  for (PodYaml& member : members) {
    member.status = absl::StrCat(
        "conditions: [{type: PodScheduled, status: 'False', reason: "
        "Unschedulable, message: '",
        MessageOf(member.name), "'}]");
    See(member);
  }
  for (int i = 0; i < 5; ++i) {
    engine_.Upsert(MakeNode(
        {.name = absl::StrCat("n", i), .spec = "unschedulable: true"}));
    EXPECT_EQ(Run(absl::Seconds(5)), "");
  }
  Run(kLongestWait);
  for (const char* name : {"p0", "p1", "a0"})
    EXPECT_THAT(MessageOf(name), HasSubstr("5 node(s) were unschedulable"));
}

TEST_F(SchedulerTest, APodIsToldAgainWhenItsCauseHasGone) {
  for (const char* name : {"p0", "p1"})
    See(With(Taking(5, name), "nodeSelector: {disk: ssd}"));
  Lead();
  engine_.Upsert(MakeNode({.name = "n0", .labels = "disk: ssd"}));
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(Run(absl::Seconds(2)), "Unschedulable p0; Unschedulable p1");
  EXPECT_THAT(MessageOf("p1"), HasSubstr("Insufficient cpu"));
}

PodYaml Daemon(int cpus, int priority = 0) {
  return {
      .name = "daemon",
      .spec = absl::StrCat("priority: ", priority, ", ",
                           Requesting(absl::StrCat("cpu: ", cpus)),
                           ", affinity: {nodeAffinity: "
                           "{requiredDuringSchedulingIgnoredDuringExecution: "
                           "{nodeSelectorTerms: [{matchFields: [{key: "
                           "metadata.name, operator: In, values: [n0]}]}]}}}")};
}

TEST_F(SchedulerTest, RoomIsLeftForAnotherSchedulersPodThatIsPinnedToTheNode) {
  See(Daemon(1));
  for (const char* name : {"p0", "p1"}) See(Taking(2, name));
  EXPECT_EQ(Lead(), "bind p0 n0; Unschedulable p1");
  EXPECT_THAT(MessageOf("p1"),
              HasSubstr("held for a pod that can run on no other node"));
  engine_.Erase(*MakePod(Daemon(1)));
  EXPECT_EQ(Run(), "bind p1 n0");
}

TEST_F(SchedulerTest, NoRoomIsLeftForAPinnedPodThatCannotFit) {
  See(Daemon(5));
  See(Taking(4, "p0"));
  EXPECT_EQ(Lead(), "bind p0 n0");
}

TEST_F(SchedulerTest, AMoreImportantPodTakesAPinnedPodsRoomOnlyIfItMust) {
  engine_.Upsert(MakeNode(
      {.name = "n1", .spec = "taints: [{key: k, effect: PreferNoSchedule}]"}));
  See(Daemon(1));
  for (const char* name : {"p0", "p1"}) See(Taking(4, name, "", 9));
  EXPECT_EQ(Lead(), "bind p0 n1; bind p1 n0");
}

TEST_F(SchedulerTest, TwoPinnedPodsDoNotWaitForEachOther) {
  for (const char* name : {"p0", "p1"})
    See(With(Taking(3, name), "nodeSelector: {kubernetes.io/hostname: n0}"));
  EXPECT_EQ(Lead(), "bind p0 n0; Unschedulable p1");
}

}  // namespace

}  // namespace lodestone
