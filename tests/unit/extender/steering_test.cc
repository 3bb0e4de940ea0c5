// Sample misses, steering, waking and preemption.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/errors.h"
#include "engine/engine.h"
#include "extender/options.h"
#include "extender/record.h"
#include "extender/verbs.h"
#include "extender/waitlist.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/kind.h"
#include "model/object.h"
#include "tests/unit/extender/protocol.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

class SteeringTest : public ProtocolTest {
 protected:
  // The only pod that `follower_` can join is on n110, outside the sample.
  void StartSampled(bool steer = true) {
    Start(120, {.placement = PlacementMode::kChoose, .steer = steer});
    See(Loner("leader", "n110"));
    See(follower_);
  }

  const PodYaml follower_{.name = "f",
                          .spec = RequiredAffinity("app: db", kHostname)};
  const Names sample_ = FirstNodes(100);
};

TEST_F(SteeringTest, ASampleMissIsAnErrorAndASmallOfferIsComplete) {
  StartSampled(/*steer=*/false);
  const std::string error = Filter(follower_, sample_);
  EXPECT_THAT(error, HasSubstr("outside the scheduler's sample"));
  See(Failed(follower_, error));
  EXPECT_EQ(Filter(follower_, FirstNodes(99)), "rejected");
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "");
}

TEST_F(SteeringTest, TheNominationWaitsForTheErrorAndNeverReplacesAnother) {
  StartSampled();
  const std::string first = Filter(follower_, sample_);
  const std::string second = Filter(follower_, sample_);
  EXPECT_NE(first, second);
  See(Failed(follower_, first));
  PodYaml foreign = Failed(follower_, second);
  foreign.status += ", nominatedNodeName: n5";
  See(foreign);
  Wait(absl::Seconds(2));
  EXPECT_EQ(api_.Take(), "");

  See(Failed(follower_, second));
  EXPECT_EQ(api_.Take(), "nominate f n110");
  api_.AnswerWrite(absl::AbortedError("modified"));
  Wait(Engine::kTickInterval);
  EXPECT_EQ(api_.Take(), "nominate f n110");
  EXPECT_EQ(Filter(Nominated(follower_, "n110"), {"n110"}), "n110");
  EXPECT_EQ(Reservations(), 1);
}

TEST_F(SteeringTest, ANodePassedOverIsDoubtedForAWhile) {
  StartSampled();
  Filter(follower_, sample_);
  EXPECT_EQ(Filter(Nominated(follower_, "n110"), sample_), "rejected");
  See(MakeNode({.name = "news"}));
  Wait(absl::Seconds(3));
  EXPECT_EQ(api_.Take(), "");
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "RoomFound f");
  EXPECT_THAT(Filter(follower_, sample_), HasSubstr("attempt 2"));
}

TEST_F(SteeringTest, ANewNodeInheritsNoBackoffWithItsId) {
  StartSampled();
  Filter(follower_, sample_);
  ASSERT_EQ(Filter(Nominated(follower_, "n110"), sample_), "rejected");
  engine_->Erase(*MakeNode({.name = "n110"}));
  See(MakeNode({.name = "new"}));
  See(Loner("leader", "new"));
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "RoomFound f");
}

TEST_F(SteeringTest, APodThatANodeIsOnlyHeldForIsNoVictim) {
  StartSampled();
  PodYaml steered = follower_;
  steered.labels = "app: web";
  ASSERT_THAT(Filter(steered, sample_), HasSubstr("attempt 1"));
  const PodPtr rival =
      MakePod({.labels = "app: web", .spec = HardSpread("app: web", "zone")});
  EXPECT_EQ(extender_->Preempt(rival, {{"n110", {"f"}}}).value().size(), 0);
  EXPECT_EQ(extender_->GetStats().open_nominations, 1);
}

TEST_F(SteeringTest, PassingOverIsBounded) {
  StartSampled();
  for (int i = 111; i < 120; ++i)
    See(Loner(absl::StrCat("leader", i), absl::StrCat("n", i)));
  std::string answer = Filter(follower_, sample_);
  int nominations = 0;
  for (; answer != "rejected" && nominations < 10; ++nominations) {
    See(Failed(follower_, answer));
    answer = Filter(Nominated(follower_, api_.Take().substr(11)), sample_);
  }
  EXPECT_EQ(nominations, 4);
}

TEST_F(SteeringTest, AHeldNodeKeepsEqualsOutButCannotBeReliedOn) {
  Start(101, {.placement = PlacementMode::kChoose, .steer = true});
  for (const std::string& node : sample_) See(Loner("on-" + node, node));
  PodYaml steered = Loner("a");
  steered.labels += ", role: primary";
  ASSERT_THAT(Filter(steered, sample_), HasSubstr("attempt 1"));
  EXPECT_THAT(Filter(Loner("b"), {"n100"}),
              HasSubstr("waiting for steered pods"));
  EXPECT_EQ(Filter({.name = "c",
                    .spec = RequiredAffinity("role: primary", kHostname)},
                   {"n100"}),
            "rejected");
  PodYaml urgent = Loner("d");
  urgent.spec += ", priority: 1";
  EXPECT_EQ(Filter(urgent, {"n100"}), "n100");
  EXPECT_EQ(Filter(Nominated(steered, "n100"), {"n100"}), "rejected");
}

TEST_F(SteeringTest, OtherPodsNominationsCountOnTheirNodeAlone) {
  Start(3, {});
  See(Nominated(Loner("nominee"), "n0"));
  const std::string apart = RequiredAntiAffinity("app: db", "zone");
  EXPECT_EQ(Filter({.spec = apart}, {"n0", "n2"}), "n2");
  EXPECT_EQ(Filter({.spec = apart + ", priority: 1"}, {"n0", "n2"}), "n0 n2");
  EXPECT_EQ(Filter(follower_, {"n0"}), "rejected");
  EXPECT_EQ(Filter(Nominated(Loner("nominee"), "n0"), {"n0"}), "n0");
}

TEST_F(SteeringTest, AStrictRuleReachesBeyondTheSampleButNotForEver) {
  StartSampled();
  const PodYaml pod{.annotations =
                        "io.rancher.scheduler.affinity/container_soft: leader"};
  int errors = 0;
  while (errors < 20 && absl::StrContains(Filter(pod, sample_), "strict rules"))
    ++errors;
  EXPECT_EQ(errors, 6);
  EXPECT_EQ(Reservations(), 1);
}

TEST_F(SteeringTest, OnlyASpinningPodGetsAnErrorForARejection) {
  StartSampled();
  const PodYaml hopeless{.spec = RequiredAffinity("app: none", "zone")};
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(Filter(hopeless, sample_), "rejected");
    Wait(absl::Seconds(1));
  }
  EXPECT_EQ(Filter(hopeless, sample_), "rejected");
  EXPECT_EQ(Filter(hopeless, sample_), "rejected");
  EXPECT_THAT(Filter(hopeless, sample_), HasSubstr("without backoff"));
  EXPECT_EQ(Filter(hopeless, FirstNodes(120)), "rejected");
}

TEST_F(SteeringTest, ARepeatedRejectionGivesAReasonForEveryNode) {
  StartSampled();
  const PodYaml hopeless{.spec = RequiredAffinity("app: none", "zone")};
  for (const size_t nodes : {100, 120}) {
    ASSERT_EQ(Filter(hopeless, sample_), "rejected");
    ASSERT_EQ(last_.failures.size(), 1);
    EXPECT_EQ(last_.failures[0].nodes.size(), nodes);
  }
}

TEST_F(ProtocolTest, AReleasedReservationWakesAPodUntilTheWriteSucceeds) {
  Start(1);
  See(Loner("a"));
  See(Loner("b"));
  See(Loner("never-asked"));
  Filter(Loner("a"), {"n0"});
  ASSERT_EQ(Filter(Loner("b"), {"n0"}), "rejected");
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "");
  SeeGone(Loner("a"));
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "RoomFound b");
  api_.AnswerWrite(absl::UnavailableError("down"));
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "RoomFound b");
  api_.AnswerWrite();
  Wait(absl::Minutes(1));
  EXPECT_EQ(api_.Take(), "");
}

// The scheduler may still ask about a pod whose record has ended. Whatever the
// two records went through, the new one is not taken for the old.
TEST_F(ProtocolTest, AFailedWakeLeavesALaterReservationAlone) {
  const auto reject_and_wake = [&](int rejections) {
    See(Loner("a", "n0"));
    for (int i = 0; i < rejections; ++i)
      EXPECT_EQ(Filter(Loner("b"), {"n0"}), "rejected");
    SeeGone(Loner("a", "n0"));
    Wait(absl::Seconds(1));
    EXPECT_EQ(api_.Take(), "RoomFound b");
  };
  for (int rejections = 1; rejections <= 4; ++rejections) {
    Start(1);
    See(Loner("b"));
    reject_and_wake(rejections);
    SeeGone(Loner("b"));
    reject_and_wake(1);
    ASSERT_EQ(Filter(Loner("b"), {"n0"}), "n0");
    api_.AnswerWrite(absl::UnavailableError("down"));
    api_.AnswerWrite();
    EXPECT_EQ(Reservations(), 1) << "after " << rejections << " rejections";
  }
}

TEST_F(ProtocolTest, APodIsWokenWhenItsRuleRelaxes) {
  Start(1);
  const PodYaml pod{
      .annotations = RulesAnnotation("podAffinity: [{topologyKey: rack, "
                                     "labelSelector: {}, relaxAfter: 1m}]"),
      .metadata = "creationTimestamp: '" +
                  absl::FormatTime(clock_.Now(), absl::UTCTimeZone()) + "'"};
  See(pod);
  ASSERT_EQ(Filter(pod, {"n0"}), "rejected");
  Wait(absl::Seconds(59));
  EXPECT_EQ(api_.Take(), "");
  Wait(absl::Seconds(1));
  EXPECT_EQ(api_.Take(), "RoomFound pod");
  EXPECT_EQ(Filter(pod, {"n0"}), "n0");
}

class PreemptionTest : public ProtocolTest {
 protected:
  void StartWith(bool preempt) {
    Start(2, {.placement = PlacementMode::kChoose,
              .steer = true,
              .preempt = preempt});
    See(urgent_);
  }
  static PodYaml At(int priority, PodYaml pod, absl::string_view cpu = "0") {
    absl::StrAppend(&pod.spec, pod.spec.empty() ? "" : ", ",
                    "priority: ", priority, ", ",
                    Requesting(absl::StrCat("cpu: ", cpu)));
    return pod;
  }
  static PodYaml Terminating(PodYaml pod) {
    pod.metadata = "deletionTimestamp: '2026-01-01T00:00:00Z'";
    return pod;
  }
  // "node: victim victim", or empty.
  std::string Preempt(const std::vector<Victims>& candidates) {
    const auto result = extender_->Preempt(MakePod(urgent_), candidates);
    return absl::StrJoin(result.value(), "; ",
                         [](std::string* out, const Victims& victims) {
                           absl::StrAppend(out, victims.node, ": ",
                                           absl::StrJoin(victims.uids, " "));
                         });
  }

  PodYaml urgent_ = At(10, Loner("urgent"), "2");
};

TEST_F(PreemptionTest, TheVerbDropsHopelessNodesAndAddsTheVictimsNeeded) {
  StartWith(/*preempt=*/false);
  See(At(10, Loner("peer", "n0")));
  See(At(1, {.name = "filler0", .node = "n0"}, "4"));
  See(At(3, Loner("rival", "n1")));
  See(At(2, {.name = "filler1", .node = "n1"}, "4"));
  EXPECT_EQ(Preempt({{"n0", {"filler0"}}}), "");
  EXPECT_EQ(Preempt({{"n0", {"filler0"}}, {"n1", {"filler1"}}}),
            "n1: rival filler1");
  EXPECT_EQ(api_.Take(), "");
}

TEST_F(PreemptionTest, TheVerbSparesAVictimThatAnAddedOneMakesNeedless) {
  StartWith(/*preempt=*/false);
  See(At(3, Loner("rival", "n0"), "2"));
  See(At(1, {.name = "filler", .node = "n0"}, "2"));
  EXPECT_EQ(Preempt({{"n0", {"filler"}}}), "n0: rival");
}

TEST_F(PreemptionTest, ThereIsOneRoundUntilItsVictimsGoOrFailToStart) {
  StartWith(/*preempt=*/false);
  const PodYaml first = At(1, {.name = "first", .node = "n0"}, "4");
  See(first);
  See(At(2, {.name = "second", .node = "n1"}, "4"));
  const std::vector<Victims> candidates = {{"n1", {"second"}},
                                           {"n0", {"first"}}};
  EXPECT_EQ(Preempt(candidates), "n0: first");
  EXPECT_EQ(Preempt(candidates), "");
  Wait(absl::Seconds(5));
  EXPECT_EQ(Preempt(candidates), "n0: first");
  See(Terminating(first));
  Wait(absl::Minutes(5));
  EXPECT_EQ(Preempt(candidates), "");
  SeeGone(first);
  EXPECT_EQ(Preempt(candidates), "");  // The scheduler lags; the node is free.
}

TEST_F(PreemptionTest, LodestoneMarksDeletesNominatesAndWaits) {
  StartWith(/*preempt=*/true);
  const PodYaml least = At(1, Loner("least", "n1"));
  See(At(2, Loner("lesser", "n0")));
  See(least);
  See(At(0, {.name = "bystander", .node = "n1"}, "1"));
  const std::string error = Filter(urgent_, {"n0", "n1"});
  EXPECT_THAT(error, HasSubstr("preempting"));
  api_.AnswerWrite();
  api_.AnswerWrite();
  See(Terminating(least));
  See(Failed(urgent_, error));
  EXPECT_EQ(api_.Take(),
            "PreemptionByScheduler least; delete least; event Preempted least; "
            "nominate urgent n1");
  See(Nominated(urgent_, "n1"));

  Wait(absl::Seconds(20));
  EXPECT_EQ(Filter(Nominated(urgent_, "n1"), {"n0"}), "rejected");
  EXPECT_EQ(last_.failures.back().nodes, Names{"n1"});
  EXPECT_TRUE(last_.failures.back().resolvable);
  EXPECT_EQ(Preempt({{"n0", {"lesser"}}}), "");
  SeeGone(least);
  EXPECT_EQ(Filter(At(2, Loner("thief")), {"n1"}), "rejected") << "n1 is held";
  Wait(Engine::kTickInterval);
  EXPECT_THAT(api_.Take(), HasSubstr("RoomFound urgent"));
  EXPECT_EQ(Filter(Nominated(urgent_, "n1"), {"n1"}), "n1");
}

TEST_F(PreemptionTest, AVictimsReplacementKeepsClearOfThePreemptorsLimits) {
  urgent_ = At(10, {.name = "urgent",
                    .annotations = "io.rancher.scheduler.affinity/"
                                   "container_label_ne: app=db"});
  StartWith(/*preempt=*/true);
  See(At(1, {.name = "victim", .node = "n0", .labels = "app: db"}));
  See(At(10, {.name = "peer", .node = "n1", .labels = "app: db"}));
  Filter(urgent_, {"n0", "n1"});
  ASSERT_EQ(api_.Take(), "PreemptionByScheduler victim");
  const PodYaml replacement = At(1, {.name = "again", .labels = "app: db"});
  EXPECT_EQ(Filter(replacement, {"n0"}), "rejected");
  EXPECT_EQ(Filter(replacement, {"n0", "n1"}), "n1");
  EXPECT_EQ(Filter(At(1, {.name = "unrelated"}), {"n0"}), "n0");
  SeeGone(urgent_);
  EXPECT_EQ(Filter(replacement, {"n0"}), "n0");
}

TEST_F(PreemptionTest, ABudgetIsAvoidedWherePossible) {
  StartWith(/*preempt=*/true);
  PodYaml guarded = At(1, Loner("guarded", "n0"));
  guarded.labels += ", guard: x";
  See(guarded);
  See(At(2, Loner("exposed", "n1")));
  See(MakeObject(
      Kind::kPodDisruptionBudget,
      "metadata: {name: b}, spec: {selector: {matchLabels: {guard: x}}}"));
  Filter(urgent_, {"n0", "n1"});
  EXPECT_EQ(api_.Take(), "PreemptionByScheduler exposed");
}

TEST_F(PreemptionTest, NobodyIsEvictedWithoutTheRightOrWithoutGain) {
  StartWith(/*preempt=*/true);
  See(At(1, Loner("a", "n0")));
  See(At(10, Loner("b", "n1")));
  See(At(0, {.name = "bystander", .node = "n1"}));
  PodYaml polite = urgent_;
  polite.spec += ", preemptionPolicy: Never";
  EXPECT_EQ(Filter(polite, {"n0", "n1"}), "rejected");
  EXPECT_EQ(Filter(At(1, Loner("equal")), {"n0", "n1"}), "rejected");
  PodYaml with_device = urgent_;
  with_device.spec += ", resourceClaims: [{name: gpu}]";
  EXPECT_EQ(Filter(with_device, {"n1"}), "rejected");
  EXPECT_EQ(api_.Take(), "");
}

TEST_F(PreemptionTest, AVictimIsDeletedOnlyWhileItsPlanStands) {
  const std::vector<std::pair<std::function<void()>, std::string>> cases = {
      {[&] { Wait(absl::Seconds(3)); }, "delete victim"},
      {[&] { clock_.Advance(absl::Seconds(5)); }, ""},
      {[&] { SeeGone(urgent_); }, ""},
      {[&] {
         SeeGone(Loner("peer"));
         Filter(urgent_, {"n1"});
       },
       ""},
  };
  for (const auto& [meanwhile, request] : cases) {
    api_ = {};
    StartWith(/*preempt=*/true);
    See(At(1, Loner("victim", "n0")));
    See(At(10, Loner("peer", "n1")));
    Filter(urgent_, {"n0", "n1"});
    ASSERT_EQ(api_.Take(), "PreemptionByScheduler victim");
    meanwhile();
    api_.AnswerWrite();
    EXPECT_EQ(api_.Take(), request);
    EXPECT_EQ(api_.delete_timeout(), absl::Seconds(request.empty() ? 0 : 2));
  }
}

TEST_F(PreemptionTest, NobodyIsEvictedForAPodThatWasAlreadyDeleted) {
  StartWith(/*preempt=*/true);
  See(At(1, Loner("a", "n0")));
  See(At(1, Loner("b", "n1")));
  SeeGone(urgent_);
  EXPECT_THAT(Filter(urgent_, {"n0", "n1"}), HasSubstr("not pending"));
  EXPECT_EQ(api_.Take(), "");
}

TEST(WaitlistTest, APodIsDueOnlyAfterAChangeOrAtItsOwnTime) {
  Record patient;
  Record timed;
  Waitlist waitlist;
  waitlist.Add(&patient, 1,
               {.not_before = absl::Seconds(9), .at_latest = kNever});
  waitlist.Add(&timed, 1,
               {.not_before = absl::Seconds(1), .at_latest = absl::Seconds(5)});
  EXPECT_EQ(waitlist.PopDue(1, absl::Seconds(4)), nullptr);
  EXPECT_EQ(waitlist.PopDue(1, absl::Seconds(5)), &timed);
  EXPECT_EQ(waitlist.PopDue(2, absl::Seconds(8)), nullptr);
  EXPECT_EQ(waitlist.PopDue(2, absl::Seconds(9)), &patient);
  EXPECT_EQ(waitlist.PopDue(3, absl::Hours(1)), nullptr);
}

}  // namespace
}  // namespace lodestone
