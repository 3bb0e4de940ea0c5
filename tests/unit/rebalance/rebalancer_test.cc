#include "rebalance/rebalancer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/support/fake_clock.h"
#include "tests/support/pending_requests.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::StartsWith;

// A replica of two CPUs that needs a node other than "old".
PodYaml Replica(const std::string& app, int number, const std::string& node,
                const std::string& status = "") {
  return {.name = absl::StrCat(app, "-", number),
          .node = node,
          .annotations = RulesAnnotation("rebalance: true"),
          .metadata = OwnedBy(app),
          .spec = "nodeSelector: {disk: ssd}, " + Requesting("cpu: 2"),
          .status = status};
}

// Plays the watch and the API server. Both replicas of web must move to "new".
class RebalancerTest : public ::testing::Test {
 protected:
  RebalancerTest() {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    engine_.Upsert(MakeNode({.name = "old"}));
    engine_.Upsert(MakeNode({.name = "new", .labels = "disk: ssd"}));
    engine_.Upsert(MakeObject(
        Kind::kReplicaSet,
        "metadata: {namespace: default, name: web}, spec: {replicas: 2}"));
    See(Replica("web", 0, "old"));
    See(Replica("web", 1, "old"));
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
  }

  void See(const PodYaml& pod) { engine_.Upsert(MakePod(pod)); }

  // The requests that are made within that time.
  std::string Run(absl::Duration time = absl::Seconds(3)) {
    for (; time > absl::ZeroDuration(); time -= absl::Seconds(1)) {
      clock_.Advance(absl::Seconds(1));
      for (const KindInfo& info : kKinds) {
        if (watching_) engine_.Heard(info.kind);
      }
      engine_.Tick();
      rebalancer_.Step();
    }
    return api_.Take();
  }

  void EvictOne() {
    ASSERT_EQ(Run(), "evict web-1");
    api_.AnswerWrite();
    ASSERT_EQ(api_.Take(), "event Rebalanced web-1");
    engine_.Erase(*MakePod(Replica("web", 1, "old")));
  }

  bool FitsOnNew(const PodYaml& yaml) {
    const PodPtr pod = MakePod(yaml);
    return engine_.Transact([&](Transaction& transaction) {
      return transaction.Decide(*pod).Fits(
          AllRules(), transaction.index().nodes().Find("new").value());
    });
  }

  FakeClock clock_;
  PendingRequests api_;
  bool active_ = true;
  bool watching_ = true;
  Engine engine_{{.clock = clock_.AsClock()}, &api_};
  Rebalancer rebalancer_{engine_, {.is_active = [this] { return active_; }}};
};

TEST_F(RebalancerTest, TheDestinationIsHeldForTheReplacementAlone) {
  See({.name = "other", .node = "new", .spec = Requesting("cpu: 2")});
  ASSERT_EQ(Run(), "evict web-1");
  EXPECT_FALSE(FitsOnNew(Replica("stranger", 0, "")));
  EXPECT_TRUE(FitsOnNew(Replica("web", 2, "")));
  api_.AnswerWrite();
  See(Replica("web", 2, "new"));
  EXPECT_EQ(engine_.GetStats().open_nominations, 0);
  EXPECT_EQ(rebalancer_.GetStats().moves["placed"], 1);
}

TEST_F(RebalancerTest, TheNextMoveWaitsUntilTheReplacementIsReady) {
  EvictOne();
  EXPECT_EQ(Run(absl::Minutes(1)), "");
  See(Replica("web", 2, "new", "phase: Pending"));
  EXPECT_EQ(Run(absl::Minutes(1)), "");
  See(Replica("web", 2, "new", "phase: Running"));
  EXPECT_EQ(Run(), "evict web-0");
}

TEST_F(RebalancerTest, EverythingStopsWhileAReplacementDoesNotCome) {
  EvictOne();
  See(Replica("api", 0, "old"));
  See(Replica("api", 1, "old"));
  EXPECT_EQ(Run(absl::Minutes(10)), "event FailedRebalancing web-1");
  EXPECT_TRUE(rebalancer_.GetStats().stalled);
  EXPECT_EQ(engine_.GetStats().open_nominations, 0);
  See(Replica("web", 2, "new"));
  EXPECT_THAT(Run(), StartsWith("evict "));
}

TEST_F(RebalancerTest,
       AWorkloadWhoseReplacementGoesElsewhereIsLeftAloneForLongerAndLonger) {
  for (const int pause : {60, 120, 240}) {
    EvictOne();
    PodYaml again = Replica("web", 1, "old");
    again.uid = absl::StrCat("again-", pause);
    See(again);
    EXPECT_EQ(Run(absl::Seconds(pause - 1)), "event FailedRebalancing web-1");
  }
}

TEST_F(RebalancerTest,
       ARefusedEvictionFreesTheDestinationAndALostReplyDoesNot) {
  ASSERT_EQ(Run(), "evict web-1");
  api_.AnswerWrite(absl::ResourceExhaustedError("the budget"));
  EXPECT_EQ(engine_.GetStats().open_nominations, 0);
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(Run(), "evict web-1");
  api_.AnswerWrite(absl::UnknownError("no reply"));
  EXPECT_EQ(Run(absl::Minutes(4)), "");
  EXPECT_EQ(engine_.GetStats().open_nominations, 1);
  EXPECT_EQ(Run(absl::Minutes(2)), "evict web-1");
}

TEST_F(RebalancerTest, NothingMovesOnAStandbyOrAStaleSnapshotOrUnasked) {
  active_ = false;
  EXPECT_EQ(Run(), "");
  watching_ = false;
  EXPECT_EQ(Run(absl::Minutes(4)), "");
  active_ = true;
  EXPECT_EQ(Run(), "");
  watching_ = true;
  for (const int number : {0, 1}) {
    PodYaml pod = Replica("web", number, "old");
    pod.annotations = "";
    See(pod);
  }
  EXPECT_EQ(Run(), "");
  See(Replica("web", 0, "old"));
  EXPECT_EQ(Run(), "evict web-0");
}

TEST_F(RebalancerTest, AWorkloadWaitsOutADrainOrAnOutage) {
  for (const char* spec : {"unschedulable: true",
                           "taints: [{key: node.kubernetes.io/unreachable, "
                           "effect: NoSchedule}]"}) {
    engine_.Upsert(MakeNode({.name = "old", .spec = spec}));
    EXPECT_EQ(Run(), "");
  }
  engine_.Upsert(MakeNode({.name = "old"}));
  EXPECT_EQ(Run(), "evict web-1");
}

using RebalancerConcurrentTest = RebalancerTest;

TEST_F(RebalancerConcurrentTest, ItPlansWhileTheWatchGoesOn) {
  const std::jthread watch([&] {
    for (int i = 0; i < 300; ++i)
      See({.name = absl::StrCat("other-", i % 9),
           .uid = absl::StrCat("u", i),
           .node = "old"});
  });
  EXPECT_EQ(Run(absl::Seconds(30)), "evict web-1");
}

}  // namespace
}  // namespace lodestone
