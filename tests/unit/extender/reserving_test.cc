// Readiness, reservations and binding.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/index_replica.h"
#include "engine/view.h"
#include "extender/extender.h"
#include "extender/options.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "index/index.h"
#include "tests/unit/extender/protocol.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(ProtocolTest, NoVerbGuessesFromASnapshotThatIsIncompleteOrStale) {
  engine_ =
      std::make_unique<Engine>(EngineOptions{.clock = clock_.AsClock()}, &api_);
  extender_ = std::make_unique<Extender>(*engine_);
  See(MakeNode({.name = "n0"}));
  EXPECT_THAT(Filter({}, {"n0"}), HasSubstr("not complete"));
  EXPECT_THAT(Bind("pod", "n0"), HasSubstr("not complete"));
  EXPECT_FALSE(extender_->Prioritize(MakePod({}), {}).ok());
  EXPECT_FALSE(extender_->Preempt(MakePod({}), {}).ok());
  EXPECT_FALSE(IndexReplica(*engine_).Ask({}, [](View&) {}).ok());

  for (const KindInfo& info : kKinds) engine_->BeginList(info.kind);
  for (const KindInfo& info : kKinds) engine_->EndList(info.kind);
  EXPECT_THAT(Filter({}, {"n0"}),
              HasSubstr("not in the snapshot"));  // The list lacked it.
  Wait(absl::Minutes(4));
  for (const KindInfo& info : kKinds) {
    if (info.kind != Kind::kPod) engine_->Heard(info.kind);
  }
  EXPECT_THAT(Filter({}, {"n0"}), HasSubstr("stale: no news of pods"));
  engine_->Heard(Kind::kPod);
  EXPECT_TRUE(extender_->Ready().ok());
}

TEST_F(ProtocolTest, RankReservesNothingAndBindHasTheLastWord) {
  Start(2, {});
  EXPECT_EQ(Filter(Loner("a"), {"n0", "n1"}), "n0 n1");
  EXPECT_EQ(Filter(Loner("b"), {"n0", "n1"}), "n0 n1");
  EXPECT_EQ(Bind("a", "n0"), "writing");
  EXPECT_THAT(Bind("b", "n0"),
              HasSubstr("didn't match pod anti-affinity rules"));
  EXPECT_EQ(api_.Take(), "bind a n0");
}

TEST_F(ProtocolTest, RankChoosesForAPodWithOwnRulesAboutPods) {
  Start(2, {});
  Filter({.annotations = "io.rancher.scheduler.affinity/container_ne: x"},
         {"n0", "n1"});
  EXPECT_EQ(last_.passed.size(), 1);
  EXPECT_EQ(Reservations(), 1);
}

TEST_F(ProtocolTest, FailuresGiveTheFirstRuleAndEveryShortResource) {
  Start(1, {});
  See(MakeNode(
      {.name = "small", .allocatable = "cpu: 1, memory: 1Gi, pods: 9"}));
  See(PodYaml{.name = "big",
              .node = "n0",
              .labels = "app: db",
              .spec = Requesting("cpu: 3")});
  PodYaml pod = Loner("a");
  pod.spec += ", " + Requesting("cpu: 2, memory: 2Gi");
  EXPECT_EQ(Filter(pod, {"n0", "small"}), "rejected");
  Names failures;
  for (const auto& failure : last_.failures) {
    failures.push_back(absl::StrCat(failure.nodes[0],
                                    failure.resolvable ? " [R] " : " [U] ",
                                    failure.message));
  }
  EXPECT_THAT(failures,
              ElementsAre("n0 [R] Insufficient cpu",
                          "small [U] Insufficient cpu, Insufficient memory"));
}

TEST_F(ProtocolTest, AReservationCountsUntilSomethingEndsIt) {
  const std::vector<std::pair<std::string, std::function<void()>>> endings = {
      {"deleted", [&] { SeeGone(Loner("a")); }},
      {"bound elsewhere", [&] { See(Loner("a", "n1")); }},
      {"filtered again", [&] { Filter(Loner("a"), {"n1"}); }},
      {"recreated", [&] { See(PodYaml{.name = "a", .uid = "new"}); }},
      {"failed later",
       [&] {
         See(Failed(Loner("a"),
                    "running PreBind plugin VolumeBinding: timed out"));
       }},
      {"expired", [&] { Wait(absl::Minutes(1)); }},
  };
  for (const auto& [name, end] : endings) {
    Start(2);
    See(Loner("a"));
    ASSERT_EQ(Filter(Loner("a"), {"n0"}), "n0");
    Wait(absl::Minutes(10));
    // The failures of earlier attempts, which the watch brings late.
    See(Failed(Loner("a"), "0/2 nodes are available: 2 Too many pods."));
    See(Failed(Loner("a"), "lodestone: the snapshot is stale"));
    EXPECT_EQ(Filter(Loner("b"), {"n0"}), "rejected") << name;
    end();
    EXPECT_EQ(Filter(Loner("b"), {"n0"}), "n0") << name;
  }
}

TEST_F(ProtocolTest, AValidReservationStandsThoughLaterPodsShiftedTheSkew) {
  Start(2);
  const PodYaml spread{.name = "a",
                       .labels = "app: web",
                       .spec = HardSpread("app: web", "zone")};
  ASSERT_EQ(Filter(spread, {"n0"}), "n0");
  ASSERT_EQ(Filter({.name = "b", .labels = "app: web"}, {"n0"}), "n0");
  See(PodYaml{.name = "b", .node = "n0", .labels = "app: web"});
  See(PodYaml{.name = "unrelated", .node = "n1"});
  EXPECT_EQ(Bind("a", "n0"), "writing");
}

TEST_F(ProtocolTest, BindChecksAfreshWhenTheGroundHasMoved) {
  const PodYaml pod{.name = "a",
                    .labels = "app: web",
                    .spec = RequiredAntiAffinity("app: db", "zone")};
  const std::vector<std::pair<std::string, std::function<void()>>> changes = {
      {"untolerated taint",
       [&] {
         See(MakeNode({.name = "n0",
                       .labels = "zone: z0",
                       .spec = "taints: [{key: x, effect: NoSchedule}]"}));
       }},
      {"not in the snapshot",
       [&] { engine_->Erase(*MakeNode({.name = "n0"})); }},
      {"anti-affinity",
       [&] { See(MakeNode({.name = "n0", .labels = "zone: z1"})); }},
      {"anti-affinity",
       [&] { See(MakeNode({.name = "n1", .labels = "zone: z0"})); }},
      {"anti-affinity", [&] { See(Loner("foreign", "n2")); }},
      {"existing pods",
       [&] {
         See(PodYaml{.name = "shy",
                     .node = "n2",
                     .spec = RequiredAntiAffinity("app: web", "zone")});
       }},
      {"existing pods",
       [&] {
         See(PodYaml{.name = "a", .labels = "app: batch", .spec = pod.spec});
       }},
  };
  for (const auto& [reason, change] : changes) {
    EngineOptions options;
    ASSERT_TRUE(options.profile.SelectFilters({"InterPodAffinity"}).ok());
    Start(3, {.placement = PlacementMode::kChoose}, options);
    See(Loner("db", "n1"));
    See(PodYaml{.name = "quiet",
                .node = "n2",
                .spec = RequiredAntiAffinity("app: batch", "zone")});
    See(pod);
    ASSERT_EQ(Filter(pod, {"n0"}), "n0");
    change();
    EXPECT_THAT(Bind("a", "n0"), HasSubstr(reason));
    EXPECT_EQ(Reservations(), 0);
  }
}

TEST_F(ProtocolTest, AReservationFallsWithTheOneItReliedOn) {
  Start(1);
  ASSERT_EQ(Filter(Loner("db"), {"n0"}), "n0");
  ASSERT_EQ(Filter({.name = "web", .spec = RequiredAffinity("app: db", "zone")},
                   {"n0"}),
            "n0");
  Bind("db", "n0");
  api_.AnswerWrite(absl::NotFoundError("gone"));
  EXPECT_THAT(bound_, HasSubstr("gone"));
  EXPECT_THAT(Bind("web", "n0"), HasSubstr("didn't match pod affinity rules"));
}

TEST_F(ProtocolTest, ABindingOfUnknownOutcomeCountsUntilAReadSettlesIt) {
  for (const bool landed : {true, false}) {
    Start(1);
    Filter(Loner("a"), {"n0"});
    Bind("a", "n0");
    EXPECT_THAT(Filter(Loner("a"), {"n0"}), HasSubstr("under way"));
    api_.AnswerWrite(absl::UnknownError("timed out"));
    api_.AnswerRead(absl::UnavailableError("down"));
    EXPECT_THAT(bound_, HasSubstr("timed out"));
    Wait(absl::Hours(1));
    EXPECT_EQ(Reservations(), 1);
    EXPECT_EQ(api_.Take(), "bind a n0; get a; get a");
    api_.AnswerRead(MakePod(Loner("a", landed ? "n0" : "")));
    EXPECT_EQ(Filter(Loner("b"), {"n0"}), landed ? "rejected" : "n0");
  }
}

TEST_F(ProtocolTest, AConflictWithItsOwnBindingIsASuccess) {
  Start(1);
  See(Loner("a"));
  Bind("a", "n0");
  api_.AnswerWrite(absl::AbortedError("already assigned"));
  api_.AnswerRead(MakePod(Loner("a", "n0")));
  EXPECT_EQ(bound_, "bound");
  EXPECT_EQ(Bind("a", "n0"), "bound");
  See(Loner("a", "n0"));
  EXPECT_EQ(Reservations(), 0);
  EXPECT_THAT(Bind("a", "n1"), HasSubstr("already bound to n0"));
}

TEST_F(ProtocolTest, ABoundPodThatTheWatchNeverShowsIsReadAndForgotten) {
  Start(1);
  Filter(Loner("a"), {"n0"});
  Bind("a", "n0");
  api_.AnswerWrite();
  Wait(absl::Minutes(1));
  api_.AnswerRead(absl::NotFoundError(""));
  EXPECT_EQ(Reservations(), 0);
  Wait(absl::Hours(1));
  EXPECT_THAT(Bind("a", "n0"), HasSubstr("no pod default/a"));
}

TEST_F(ProtocolTest, OtherSchedulersPodsPassButRespectServedPodsAtBind) {
  Start(3, {.placement = PlacementMode::kChoose},
        {.scheduler_names = {"lodestone"}});
  PodYaml served = Loner("served", "n0");
  served.spec += ", schedulerName: lodestone";
  See(served);
  See(Loner("unserved", "n1"));
  EXPECT_EQ(Filter(Loner("a"), {"n0", "n1", "unknown"}), "n0 n1 unknown");
  EXPECT_THAT(Bind("a", "n0"), HasSubstr("anti-affinity"));
  EXPECT_EQ(Bind("a", "n1"), "writing");

  Filter({.name = "b", .labels = "app: db"}, {"n2"});
  EXPECT_EQ(Bind("b", "n2"), "writing");
  EXPECT_EQ(Filter({.name = "c", .spec = served.spec}, {"n2"}), "rejected");
}

PodYaml Limited(const std::string& name) {
  return {.name = name,
          .labels = "app: w",
          .annotations =
              RulesAnnotation("maxPerDomain: [{topologyKey: zone, maxPods: 1, "
                              "labelSelector: {matchLabels: {app: w}}}]"),
          .spec = "schedulerName: lodestone"};
}

TEST_F(ProtocolTest, APodThatLodestoneDidNotPlaceHasAReservationCheckedAgain) {
  const PodYaml other{.name = "b", .labels = "app: w"};
  const std::vector<std::function<void()>> arrivals = {
      [&] { Bind("b", "n0"); },
      [&] {
        Bind("b", "n1");
        api_.AnswerWrite(absl::AbortedError("already assigned"));
        api_.AnswerRead(
            MakePod({.name = "b", .node = "n0", .labels = "app: w"}));
      },
      [&] {
        See(PodYaml{.name = "b", .node = "n0"});
        See(PodYaml{.name = "b", .node = "n0", .labels = "app: w"});
      },
  };
  for (const auto& arrive : arrivals) {
    api_ = {};
    Start(2, {.placement = PlacementMode::kChoose},
          {.scheduler_names = {"lodestone"}});
    See(other);
    ASSERT_EQ(Filter(Limited("a"), {"n0"}), "n0");
    arrive();
    EXPECT_THAT(Bind("a", "n0"), HasSubstr("maximum of matching pods"));
  }
}

TEST_F(ProtocolTest, LabelsThatABindingCopiesDisturbNoReservation) {
  Start(2);
  ASSERT_EQ(Filter({.name = "a",
                    .labels = "app: web",
                    .spec = HardSpread("app: web", "zone")},
                   {"n0"}),
            "n0");
  // With this pod there, a fresh check would refuse the first.
  ASSERT_EQ(Filter({.name = "b", .labels = "app: web"}, {"n0"}), "n0");
  See(PodYaml{.name = "b",
              .node = "n0",
              .labels = "app: web, topology.kubernetes.io/zone: z0"});
  EXPECT_EQ(Bind("a", "n0"), "writing");
}

TEST_F(ProtocolTest, AReservationForAPodThatWasAlreadyDeletedEndsSoon) {
  Start(1);
  See(Loner("a"));
  SeeGone(Loner("a"));
  ASSERT_EQ(Filter(Loner("a"), {"n0"}), "n0");
  Wait(absl::Seconds(2));
  ASSERT_EQ(api_.Take(), "get a");
  api_.AnswerRead(absl::NotFoundError(""));
  EXPECT_EQ(Reservations(), 0);
}

TEST_F(ProtocolTest, SettingTheSystemsClockMovesNoTimeout) {
  Start(1);
  See(Loner("a"));
  Filter(Loner("a"), {"n0"});
  clock_.SetSystemClock(absl::Hours(5));
  Wait(absl::Minutes(10));
  EXPECT_EQ(Reservations(), 1);
  clock_.SetSystemClock(absl::Hours(-10));
  Wait(absl::Minutes(1));
  EXPECT_EQ(Reservations(), 0);
}

TEST(ExtenderConcurrentTest, RacingBindsNeverPutTwoLonersOnOneNode) {
  constexpr int kNodes = 20;
  Engine engine;
  Extender extender(engine);
  std::vector<std::string> names(kNodes);
  for (int i = 0; i < kNodes; ++i) {
    names[i] = absl::StrCat("n", i);
    engine.Upsert(MakeNode({.name = names[i]}));
  }
  const std::vector<absl::string_view> offer(names.begin(), names.end());
  std::atomic<int> bound = 0;
  std::vector<std::thread> threads(4);
  for (size_t t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      for (int i = 0; i < 2 * kNodes; ++i) {
        const std::string name = absl::StrCat("p", t, "-", i);
        const PodPtr pod =
            MakePod({.name = name,
                     .labels = "app: db",
                     .spec = RequiredAntiAffinity("app: db", kHostname)});
        const PodPtr bystander = MakePod({.name = "x" + name,
                                          .node = names[i % kNodes],
                                          .labels = "id: " + name});
        engine.Upsert(bystander);
        const auto result = extender.Filter(pod, offer);
        ASSERT_TRUE(result.ok());
        if (!result->passed.empty()) {
          extender.Bind({"default", name, name}, names[result->passed.front()],
                        [&](const absl::Status& status) {
                          bound += status.ok() ? 1 : 0;
                        });
        }
        engine.Erase(*bystander);
        extender.Tick();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(bound, kNodes);
  EXPECT_EQ(extender.GetStats().placed_pods, kNodes);
}

TEST_F(ProtocolTest, AFilterCallThatRunsOutOfTimeIsAnErrorAndReservesNothing) {
  Start(2);
  See(Loner("first", "n0"));
  clock_.AdvanceAtEachReading(kLongestTransaction);
  EXPECT_EQ(Filter(Loner("second"), FirstNodes(2)),
            "lodestone: the pod's rules took too long to judge");
  clock_.AdvanceAtEachReading(absl::ZeroDuration());
  EXPECT_EQ(Reservations(), 0);
  EXPECT_EQ(Filter(Loner("second"), FirstNodes(2)), "n1");
}

}  // namespace
}  // namespace lodestone
