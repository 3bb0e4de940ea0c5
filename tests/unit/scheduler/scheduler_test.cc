#include "scheduler/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"
#include "tests/support/pending_requests.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Nodes have four CPUs.
PodYaml Taking(int cpus, const std::string& name, const std::string& node = "",
               int priority = 0) {
  return {.name = name,
          .node = node,
          .metadata = "resourceVersion: '1'",
          .spec = absl::StrCat("schedulerName: own, priority: ", priority, ", ",
                               Requesting(absl::StrCat("cpu: ", cpus)))};
}

// Plays the watch and the API server.
class SchedulerTest : public ::testing::Test {
 protected:
  SchedulerTest() {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    engine_.Upsert(MakeNode({.name = "n0"}));
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
  }

  void See(const PodYaml& pod) { engine_.Upsert(MakePod(pod)); }
  void See(Kind kind, absl::string_view fields) {
    engine_.Upsert(MakeObject(kind, fields));
  }

  // The requests that follow, but for events.
  std::string Run(absl::Duration later = absl::ZeroDuration()) {
    clock_.Advance(later);
    engine_.Tick();
    while (scheduler_.Step()) {
    }
    std::vector<std::string> requests = absl::StrSplit(api_.Take(), "; ");
    std::erase_if(requests, [](const std::string& request) {
      return request.starts_with("event");
    });
    return absl::StrJoin(requests, "; ");
  }

  std::string Lead() {
    scheduler_.Lead(/*fence=*/false);
    return Run();
  }

  FakeClock clock_;
  PendingRequests api_;
  Engine engine_{{.scheduled_names = {"own"},
                  .max_staleness = absl::InfiniteDuration(),
                  .clock = clock_.AsClock()},
                 &api_};
  Scheduler scheduler_{engine_};
};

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
  EXPECT_EQ(Run(absl::Seconds(2)), "bind urgent n0");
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

PodYaml Member(const std::string& name, int size,
               const std::string& node = "") {
  PodYaml pod = Taking(2, name, node);
  pod.annotations = RulesAnnotation(absl::StrCat(
      "gang: {name: ", name.substr(0, 1), ", minPods: ", size, "}"));
  return pod;
}

TEST_F(SchedulerTest, AGangIsToldOnlyOnceItsLastMemberIsOverdue) {
  See(Member("a0", 2));
  EXPECT_EQ(Lead(), "");
  EXPECT_EQ(Run(absl::Seconds(1)), "Unschedulable a0");
  See(Member("a1", 2));
  EXPECT_EQ(Run(), "bind a0 n0; bind a1 n0");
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

}  // namespace
}  // namespace lodestone
