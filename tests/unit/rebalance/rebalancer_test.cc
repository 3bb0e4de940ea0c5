#include "rebalance/rebalancer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/fake_clock.h"
#include "tests/support/pending_requests.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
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
  explicit RebalancerTest(absl::Duration after = absl::ZeroDuration())
      : rebalancer_(engine_,
                    {.after = after, .is_active = [this] { return active_; }}) {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    engine_.Upsert(MakeNode({.name = "old"}));
    engine_.Upsert(MakeNode({.name = "new", .labels = "disk: ssd"}));
    AddWorkload("web");
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
  }

  void SetTemplate(const std::string& app, const PodYaml& pod) {
    engine_.Upsert(
        MakeController({.name = app, .pod = pod, .spec = "replicas: 2"}));
  }
  // Two replicas on "old".
  void AddWorkload(const std::string& app, const std::string& ns = "default") {
    PodYaml pod = Replica(app, 0, "");
    pod.ns = ns;
    SetTemplate(app, pod);
    pod.node = "old";
    for (const char* number : {"-0", "-1"}) {
      pod.name = app + number;
      See(pod);
    }
  }
  void Label(const std::string& node, const std::string& labels) {
    engine_.Upsert(MakeNode({.name = node, .labels = labels}));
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
  Rebalancer rebalancer_;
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

TEST_F(RebalancerTest, ANamespaceStopsWhileAReplacementDoesNotCome) {
  EvictOne();
  AddWorkload("api");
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

TEST_F(RebalancerTest, AnOverdueReplacementDoesNotStopOtherNamespaces) {
  EvictOne();
  AddWorkload("api", "shop");
  EXPECT_EQ(Run(absl::Minutes(4)), "");
  EXPECT_THAT(Run(absl::Minutes(1)), AllOf(HasSubstr("FailedRebalancing web-1"),
                                           HasSubstr("evict api-1")));
  EXPECT_TRUE(rebalancer_.GetStats().stalled);
  See(Replica("web", 2, "new"));
  EXPECT_FALSE(rebalancer_.GetStats().stalled);
}

TEST_F(RebalancerTest, NoPodIsEvictedWhoseReplacementMayNotCome) {
  const PodYaml like = Replica("web", 0, "");
  for (const PodYaml& pod : std::vector<PodYaml>{
           {.spec = "nodeSelector: {disk: ssd}, " + Requesting("cpu: 5")},
           {.spec = "priorityClassName: gone, " + like.spec},
           {.node = "old", .spec = like.spec},
           {}}) {
    SetTemplate("web", pod);
    EXPECT_EQ(Run(), "") << pod.spec;
  }
  SetTemplate("web", like);
  const auto set_quota = [&](int cpus) {
    engine_.Upsert(MakeObject(
        Kind::kResourceQuota,
        absl::StrCat("metadata: {name: q}, status: {used: {cpu: 4}}, spec: "
                     "{hard: {cpu: ",
                     cpus, "}}")));
  };
  set_quota(3);
  EXPECT_EQ(Run(), "");
  set_quota(4);
  EXPECT_EQ(Run(), "evict web-1");
}

TEST_F(RebalancerTest, TheRoomThatIsHeldIsTheTemplates) {
  SetTemplate("web",
              {.spec = "nodeSelector: {disk: ssd}, " + Requesting("cpu: 4")});
  ASSERT_EQ(Run(), "evict web-1");
  EXPECT_FALSE(FitsOnNew({.spec = Requesting("cpu: 1")}));
}

class PatientRebalancerTest : public RebalancerTest {
 protected:
  PatientRebalancerTest() : RebalancerTest(absl::Minutes(1)) {}

  // Answers the eviction of a replica, which comes back on `to`.
  void Finish(int number, const std::string& to) {
    api_.AnswerWrite();
    api_.Take();
    PodYaml again = Replica("web", number, to);
    again.uid = absl::StrCat("again-", ++moves_);
    See(again);
  }

  int moves_ = 0;
};

TEST_F(PatientRebalancerTest, AViolationMustLastWithoutABreak) {
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(Run(absl::Seconds(50)), "");
    Label("old", "disk: ssd");
    EXPECT_EQ(Run(), "");
    Label("old", "");
  }
  EXPECT_EQ(Run(absl::Seconds(60)), "");
  EXPECT_EQ(Run(), "evict web-1");
}

TEST_F(PatientRebalancerTest, TimeAsAStandbyOrWithAStaleSnapshotDoesNotCount) {
  EXPECT_EQ(Run(absl::Seconds(50)), "");
  active_ = false;
  EXPECT_EQ(Run(absl::Minutes(2)), "");
  active_ = true;
  EXPECT_EQ(Run(absl::Seconds(50)), "");
  clock_.Advance(absl::Minutes(10));
  rebalancer_.Step();
  EXPECT_EQ(Run(absl::Seconds(60)), "");
  EXPECT_EQ(Run(), "evict web-1");
}

TEST_F(PatientRebalancerTest, ADestinationsLabelMustLastToo) {
  Label("new", "");
  EXPECT_EQ(Run(absl::Minutes(5)), "");
  Label("new", "disk: ssd");
  EXPECT_EQ(Run(absl::Seconds(59)), "");
  EXPECT_EQ(Run(), "evict web-1");
}

TEST_F(PatientRebalancerTest, ACauseThatComesBackMustLastTwiceAsLongEachTime) {
  std::string from = "old";
  std::string to = "new";
  const auto expect_moves_after = [&](int minutes) {
    Label(from, "");
    Label(to, "disk: ssd");
    EXPECT_EQ(Run(absl::Minutes(minutes)), "") << minutes;
    // The second replica does not wait all over again.
    for (const int number : {1, 0}) {
      ASSERT_EQ(Run(absl::Seconds(4)), absl::StrCat("evict web-", number));
      Finish(number, to);
    }
    std::swap(from, to);
  };
  for (const int minutes : {1, 2, 4}) expect_moves_after(minutes);
  EXPECT_EQ(Run(absl::Hours(3)), "");
  expect_moves_after(1);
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
