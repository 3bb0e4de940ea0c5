#include "scheduler/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "tests/support/objects.h"
#include "tests/support/pending_requests.h"
#include "tests/unit/scheduler/loop.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(SchedulerTest, AStandbyWritesNothingAndALeaderGoesByPriority) {
  See(Taking(1, "low"));
  See(Taking(1, "high", "", 9));
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(Lead(), "bind high n0; bind low n0");
}

TEST_F(SchedulerTest, ARefusedBindingFreesItsRoomAndIsRetriedAfterABackoff) {
  See(Taking(4, "a"));
  EXPECT_EQ(Lead(), "bind a n0");
  api_.AnswerWrite(absl::PermissionDeniedError("no"));
  EXPECT_EQ(Run(), "SchedulerError a");
  EXPECT_EQ(engine_.GetStats().open_reservations, 0);
  EXPECT_EQ(Run(absl::Milliseconds(900)), "");
  EXPECT_EQ(Run(absl::Milliseconds(400)), "bind a n0");
}

TEST_F(SchedulerTest, ABindingOfUnknownOutcomeKeepsItsRoomUntilARead) {
  See(Taking(4, "a"));
  See(Taking(4, "b"));
  EXPECT_EQ(Lead(), "bind a n0; Unschedulable b");
  api_.AnswerWrite(absl::UnknownError("silence"));
  api_.AnswerWrite();
  EXPECT_EQ(Run(absl::Seconds(5)), "get a");
  api_.AnswerRead(MakePod(Taking(4, "a")));
  EXPECT_EQ(Run(), "SchedulerError a; bind b n0");
}

TEST_F(SchedulerTest, AFailedBindingLeavesNoRoomToAPodThatWouldThenBeEvicted) {
  See(Taking(0, "lesser", "n0"));
  See(Taking(4, "urgent", "", 9));
  See(Taking(4, "batch"));
  EXPECT_EQ(Lead(), "bind urgent n0; Unschedulable batch");
  api_.AnswerWrite(absl::UnavailableError("busy"));
  EXPECT_EQ(Run(), "SchedulerError urgent");
  EXPECT_EQ(Run(absl::Milliseconds(1500)), "bind urgent n0");
  api_.AnswerWrite();
  api_.AnswerWrite();
  api_.AnswerWrite(absl::UnavailableError("busy"));
  engine_.Erase(*MakePod(Taking(4, "urgent", "", 9)));
  EXPECT_THAT(Run(), HasSubstr("bind batch n0"));
}

TEST_F(SchedulerTest, FreedRoomGoesToThePodThatWaitedAndWakesNoOther) {
  See(Taking(4, "running", "n0"));
  for (const char* name : {"first", "second"}) See(Taking(4, name));
  EXPECT_EQ(Lead(), "Unschedulable first; Unschedulable second");
  engine_.Erase(*MakePod(Taking(4, "running")));
  See(Taking(3, "newer"));
  EXPECT_EQ(Run(), "bind first n0; Unschedulable newer");
}

TEST_F(SchedulerTest, APreemptorEvictsOnceAndKeepsTheRoomFromOthers) {
  PodYaml victim = Taking(4, "victim", "n0");
  See(victim);
  See(Taking(4, "urgent", "", 9));
  EXPECT_EQ(Lead(), "PreemptionByScheduler victim; nominate urgent n0");
  api_.AnswerWrite();
  api_.AnswerWrite();
  EXPECT_EQ(Run(absl::Seconds(1)), "delete victim");
  victim.metadata = "deletionTimestamp: '2026-01-01T00:00:00Z'";
  victim.status =
      "conditions: [{type: DisruptionTarget, status: 'True', reason: "
      "PreemptionByScheduler}]";
  See(victim);
  See(Taking(1, "small"));
  EXPECT_EQ(Run(absl::Minutes(1)), "Unschedulable small");
  engine_.Erase(*MakePod(victim));
  EXPECT_EQ(Run(), "bind urgent n0");
}

TEST_F(SchedulerTest, APreemptorAwaitsTheVictimsOfAnotherOnItsNode) {
  for (const char* name : {"v1", "v2", "v3", "v4"}) See(Taking(1, name, "n0"));
  See(Taking(1, "first", "", 9));
  EXPECT_EQ(Lead(), "PreemptionByScheduler v4; nominate first n0");
  See(Taking(1, "second", "", 9));
  EXPECT_THAT(Run(), testing::HasSubstr("PreemptionByScheduler v3"));
  engine_.Erase(*MakePod(Taking(1, "v4")));
  EXPECT_THAT(Run(absl::Seconds(2)),
              testing::Not(testing::HasSubstr("Preemption")));
  engine_.Erase(*MakePod(Taking(1, "v3")));
  EXPECT_THAT(Run(), testing::AllOf(testing::HasSubstr("bind first n0"),
                                    testing::HasSubstr("bind second n0")));
}

TEST_F(SchedulerTest, APreemptorWhoseBindingConflictsStaysNominated) {
  See(Taking(2, "victim", "n0"));
  See(Taking(1, "bystander", "n0"));
  See(Taking(2, "urgent", "", 9));
  EXPECT_EQ(Lead(), "PreemptionByScheduler victim; nominate urgent n0");
  api_.AnswerWrites();
  api_.AnswerWrites();
  engine_.Erase(*MakePod(Taking(2, "victim")));
  EXPECT_EQ(Run(), "delete victim; bind urgent n0");
  api_.AnswerWrite(absl::AbortedError("the object has been modified"));
  PodYaml urgent = Taking(2, "urgent", "", 9);
  api_.AnswerRead(MakePod(urgent));
  AddNodes(1);
  EXPECT_THAT(Run(absl::Seconds(1)), testing::HasSubstr("bind urgent n0"));
}

TEST_F(SchedulerTest,
       APodThatOnlyWaitsForItsVolumeLosesItsPlaceAndIsNotDeleted) {
  See(Kind::kStorageClass,
      "metadata: {name: late}, provisioner: disk, volumeBindingMode: "
      "WaitForFirstConsumer");
  See(Kind::kPersistentVolumeClaim,
      "metadata: {name: data}, spec: {storageClassName: late}");
  PodYaml waiting = Taking(4, "waiting");
  waiting.spec +=
      ", volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
  See(waiting);
  EXPECT_EQ(Lead(), "patch data");
  api_.AnswerWrite();
  See(Taking(4, "urgent", "", 9));
  EXPECT_THAT(Run(), AllOf(HasSubstr("bind urgent n0"),
                           HasSubstr("Unschedulable waiting"),
                           Not(HasSubstr("Preemption"))));
}

TEST_F(SchedulerTest, AVolumeIsFreeAgainIfItsWriteFails) {
  See(Kind::kStorageClass,
      "metadata: {name: late}, provisioner: kubernetes.io/no-provisioner, "
      "volumeBindingMode: WaitForFirstConsumer");
  See(Kind::kPersistentVolume,
      "metadata: {name: disk}, spec: {storageClassName: late}");
  for (const char* name : {"a", "b"}) {
    See(Kind::kPersistentVolumeClaim,
        absl::StrCat("metadata: {name: ", name,
                     ", uid: x}, spec: {storageClassName: late}"));
    PodYaml pod = Taking(1, name);
    absl::StrAppend(&pod.spec,
                    ", volumes: [{name: v, persistentVolumeClaim: {claimName: ",
                    name, "}}]");
    See(pod);
  }
  EXPECT_EQ(Lead(), "patch disk; Unschedulable b");
  api_.AnswerWrite(absl::AbortedError("conflict"));
  EXPECT_EQ(Run(), "patch disk");
}

TEST_F(SchedulerTest,
       AfterACrashNothingIsDecidedUntilEachPendingPodIsSeenToChange) {
  PodYaml pod = Taking(1, "a");
  See(pod);
  scheduler_.Lead(/*fence=*/true);
  EXPECT_EQ(Run(), "NewLeader a");
  api_.AnswerWrite();
  EXPECT_EQ(Run(), "");
  pod.metadata = "resourceVersion: '2'";
  See(pod);
  EXPECT_EQ(Run(), "bind a n0");
}

TEST_F(SchedulerTest, NoMoreWritesAreInFlightThanTheWindowAllows) {
  for (int i = 0; i < 100; ++i) See(Taking(0, absl::StrCat("p", i)));
  Lead();
  const SchedulerStats first = scheduler_.GetStats();
  EXPECT_EQ(first.writes_in_flight, first.write_limit);
  EXPECT_EQ(first.pending.at("active"), 100 - first.write_limit);
  clock_.Advance(WriteWindow::kSlow);
  for (int i = 0; i < 4; ++i) api_.AnswerWrite();
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(scheduler_.GetStats().write_limit, first.write_limit / 2);
}

TEST(EventQueueTest, AFullQueueDropsSuccessesBeforeFailures) {
  PendingRequests api;
  Engine engine({}, &api);
  EventQueue events([] {});
  events.Add({.pod = {.name = "stuck"},
              .reason = "FailedScheduling",
              .warning = true});
  for (size_t i = 0; i < EventQueue::kCapacity; ++i)
    events.Add({.pod = {.name = absl::StrCat(i)}, .reason = "Scheduled"});
  engine.Transact([&](Transaction& transaction) {
    events.Write(transaction, 2, /*all=*/true);
  });
  EXPECT_EQ(api.Take(), "event FailedScheduling stuck; event Scheduled 1");
  EXPECT_EQ(events.dropped(), 1);
}

TEST(ConcurrentSchedulerTest,
     PodsThatArriveOnSeveralThreadsEachGetANodeOfTheirOwn) {
  constexpr int kPods = 200;
  Engine engine({.scheduled_names = {"own"}});
  Scheduler scheduler(engine);
  scheduler.Lead(/*fence=*/false);
  const std::jthread loop(
      [&](const std::stop_token& stop) { scheduler.Run(stop); });
  // These are made on one thread, since ThreadSanitizer cannot see how the
  // prebuilt Protobuf guards its first use.
  std::vector<ObjectPtr> nodes;
  std::vector<ObjectPtr> pods;
  for (int i = 0; i < kPods; ++i) {
    nodes.push_back(MakeNode({.name = absl::StrCat("n", i)}));
    pods.push_back(MakePod(Taking(3, absl::StrCat("p", i))));
  }
  const auto add = [&](const std::vector<ObjectPtr>& objects) {
    for (const ObjectPtr& object : objects) engine.Upsert(object);
  };
  {
    const std::jthread other([&] { add(nodes); });
    add(pods);
  }
  const Uptime deadline = UptimeNow() + absl::Minutes(1);
  while (engine.GetStats().binds < kPods && UptimeNow() < deadline)
    scheduler.GetStats();
  engine.Transact([](Transaction& transaction) {
    for (const NodeId node : transaction.index().nodes().all())
      EXPECT_EQ(transaction.index().nodes()[node].pods.size(), 1);
  });
}

TEST_F(SchedulerTest, From137APreemptionIsNamedInThePodsCondition) {
  AddNodes(1);
  See(Taking(4, "lesser", "n0", 1));
  See(Taking(4, "greater", "n1", 2));
  engine_.SetVersion({1, 36});
  See(Taking(4, "early", "", 9));
  Lead();
  EXPECT_EQ(MessageOf("early"), "0/2 nodes are available: 2 Insufficient cpu.");
  engine_.SetVersion({1, 37});
  See(Taking(4, "late", "", 9));
  Run();
  EXPECT_EQ(MessageOf("late"),
            "0/2 nodes are available: 2 Insufficient cpu. preemption: found a "
            "potential placement for pod on node n1, preempting 1 victims");
}

}  // namespace
}  // namespace lodestone
