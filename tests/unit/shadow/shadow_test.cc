#include "shadow/shadow.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "engine/engine.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"
#include "tests/support/pending_requests.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kTainted = "taints: [{key: a, effect: NoSchedule}]";
constexpr const char* kMarked =
    "conditions: [{type: PodScheduled, status: 'False', reason: "
    "Unschedulable}]";

PodYaml Taking(int cpus, const std::string& name, int priority = 0) {
  return {.name = name,
          .spec = absl::StrCat("priority: ", priority, ", ",
                               Requesting(absl::StrCat("cpu: ", cpus)))};
}

PodYaml Spreading(const std::string& name) {
  return {.name = name,
          .labels = "app: web",
          .spec = HardSpread("app: web", kHostname)};
}

PodYaml On(PodYaml pod, const std::string& node) {
  pod.node = node;
  return pod;
}

PodYaml WithStatus(PodYaml pod, const std::string& status) {
  pod.status = status;
  return pod;
}

// Plays the watches. The nodes a and b have four CPUs each.
class ShadowTest : public ::testing::Test {
 protected:
  void Start(const std::vector<PodYaml>& pods = {}) {
    for (const KindInfo& info : kKinds) sink_.BeginList(info.kind);
    for (const char* name : {"a", "b"}) sink_.Upsert(MakeNode({.name = name}));
    for (const PodYaml& pod : pods) See(pod);
    for (const KindInfo& info : kKinds) sink_.EndList(info.kind);
    Pass(absl::Minutes(2));
  }

  void See(const PodYaml& pod) { sink_.Upsert(MakePod(pod)); }
  void See(const NodeYaml& node) { sink_.Upsert(MakeNode(node)); }
  void Delete(const PodYaml& pod) { sink_.Erase(*MakePod(pod)); }
  void Schedule(const PodYaml& pod, const std::string& node) {
    See(pod);
    See(On(pod, node));
  }

  void Pass(absl::Duration time) {
    for (; time > absl::ZeroDuration(); time -= absl::Seconds(1)) {
      clock_.Advance(absl::Seconds(1));
      shadow_.Step();
    }
  }

  // Agreed, disagreed and not judged.
  std::string Results() {
    Pass(absl::Seconds(10));
    EXPECT_EQ(api_.Take(), "");
    return absl::StrJoin(shadow_.GetReport().results, " ");
  }

  FakeClock clock_;
  PendingRequests api_;
  Engine engine_{
      {.max_staleness = absl::InfiniteDuration(), .clock = clock_.AsClock()},
      &api_};
  std::function<void()> catch_up_ = [this] {
    caught_up_to_ = clock_.AsClock()().uptime;
  };
  Uptime caught_up_to_ = kLongAgo;
  Shadow shadow_{engine_,
                 {[this] { catch_up_(); }, [this] { return caught_up_to_; }}};
  Arrivals& sink_ = shadow_.sink();
};

TEST_F(ShadowTest, RanksTheNodeInTheClusterAsItWasJustBefore) {
  Start({On(Taking(2, "old"), "a")});
  Schedule(Taking(1, "first"), "a");
  Schedule(Taking(1, "second"), "b");
  See(On(Taking(1, "static"), "b"));
  EXPECT_EQ(Results(), "2 0 0");
  const ShadowReport report = shadow_.GetReport();
  EXPECT_EQ(report.ranks.sum, 2 + 1);
  EXPECT_THAT(report.Summary(""), HasSubstr("ranks the node first for 50.0%"));
}

TEST_F(ShadowTest, ReportsEachPodOfABurstThatOverfillsANode) {
  Start();
  for (const char* name : {"p", "q", "r"}) See(Taking(3, name));
  for (const char* name : {"p", "q", "r"}) See(On(Taking(3, name), "a"));
  EXPECT_EQ(Results(), "1 2 0");
  const ShadowReport report = shadow_.GetReport();
  EXPECT_THAT(report.Summary("http://host"),
              HasSubstr("default/q was bound to a against NodeResourcesFit: "
                        "Insufficient cpu"));
  EXPECT_THAT(
      report.Summary("http://host"),
      HasSubstr(
          "explain pod/r -n default --node a --server http://host/shadow/2"));

  Delete(Taking(3, "p"));
  Pass(absl::Seconds(5));
  bool fits = true;
  report.kept[0]->Replay({}, [&](View& view) {
    fits = view.Decide(*view.index().FindPod(Symbol("default"), "q"))
               .Fits(AllRules(), *view.nodes().Find("a"));
  });
  EXPECT_FALSE(fits);
}

TEST_F(ShadowTest, AgreesWithBindingsThatOvertookEachOther) {
  Start();
  for (const char* name : {"p", "q", "r"}) See(Spreading(name));
  See(On(Spreading("p"), "a"));
  See(On(Spreading("r"), "a"));
  Pass(absl::Seconds(2));
  See(On(Spreading("q"), "b"));
  EXPECT_EQ(Results(), "3 0 0");
  EXPECT_EQ(shadow_.GetReport().reordered, 1);
}

TEST_F(ShadowTest, DoesNotJudgeWhileAPodThatWouldHelpIsYetToBeBound) {
  Start();
  for (const char* name : {"p", "q", "r"}) See(Spreading(name));
  for (const char* name : {"p", "r"}) See(On(Spreading(name), "a"));
  EXPECT_EQ(Results(), "1 0 1");
}

TEST_F(ShadowTest, ReportsReplicasThatNoOrderSpreads) {
  Start();
  for (const char* name : {"p", "q", "r"}) See(Spreading(name));
  for (const char* name : {"p", "q", "r"}) See(On(Spreading(name), "a"));
  EXPECT_EQ(Results(), "1 2 0");
}

TEST_F(ShadowTest, JudgesAMemberOfAGangByTheGangsDomain) {
  const auto member = [](const char* name) {
    return PodYaml{
        .name = name,
        .annotations = RulesAnnotation(absl::StrCat(
            "gang: {name: g, minPods: 3, topologyKey: ", kHostname, "}"))};
  };
  Start();
  Schedule(member("p"), "a");
  Schedule(member("q"), "a");
  Schedule(member("r"), "b");
  EXPECT_EQ(Results(), "2 1 0");
}

TEST_F(ShadowTest, DoesNotBlameASchedulerForAnothersPod) {
  Start();
  See(Taking(3, "ours"));
  Schedule({.name = "theirs",
            .spec = "schedulerName: other, " + Requesting("cpu: 3")},
           "a");
  See(On(Taking(3, "ours"), "a"));
  EXPECT_EQ(Results(), "1 0 1");
  Schedule(Taking(3, "later"), "a");
  EXPECT_EQ(Results(), "1 1 1");
}

TEST_F(ShadowTest, DoesNotJudgeAPodWhosePartnerHasJustGone) {
  const PodYaml partner = {.name = "db", .node = "a", .labels = "app: db"};
  const PodYaml pod = {.spec = RequiredAffinity("app: db", kHostname)};
  Start({partner});
  See(pod);
  Delete(partner);
  See(On(pod, "a"));
  EXPECT_EQ(Results(), "0 0 1");
}

TEST_F(ShadowTest, ATaintCountsOnceTheSchedulerHasHadAMinuteToSeeIt) {
  Start();
  See(NodeYaml{.name = "a", .spec = kTainted});
  Pass(absl::Seconds(30));
  Schedule(Taking(1, "soon"), "a");
  EXPECT_EQ(Results(), "0 0 1");
  Pass(absl::Seconds(30));
  Schedule(Taking(1, "late"), "a");
  EXPECT_EQ(Results(), "0 1 1");
}

TEST_F(ShadowTest, MakesSureThatItsOwnWatchesDoNotLag) {
  const auto picky = [](const char* name) {
    return PodYaml{.name = name, .spec = "nodeSelector: {disk: ssd}"};
  };
  Start();
  const std::function<void()> catch_up = std::exchange(catch_up_, [] {});
  Schedule(picky("stalled"), "a");
  EXPECT_EQ(Results(), "0 0 1");
  catch_up_ = [&] {
    See(NodeYaml{.name = "a", .labels = "disk: ssd"});
    catch_up();
  };
  Schedule(picky("lagging"), "a");
  EXPECT_EQ(Results(), "0 0 2");
}

TEST_F(ShadowTest, KnowsNothingOfWhatAListPassesOver) {
  const PodYaml early = Taking(5, "early");
  Start({early, WithStatus(Taking(5, "huge"), kMarked),
         WithStatus(Taking(1, "small"), kMarked)});
  EXPECT_EQ(Results(), "1 0 1");
  See(On(early, "a"));
  EXPECT_EQ(Results(), "1 0 2");
  sink_.BeginList(Kind::kNode);
  for (const char* name : {"a", "b"}) See(NodeYaml{.name = name});
  sink_.EndList(Kind::kNode);
  Schedule(Taking(5, "next"), "b");
  EXPECT_EQ(Results(), "1 0 3");
}

TEST_F(ShadowTest, SaysWhetherARefusedPodHasAPlace) {
  Start({On(Taking(4, "full"), "a")});
  for (const PodYaml& pod : {Taking(5, "huge"), Taking(4, "fits")}) {
    See(pod);
    See(WithStatus(pod, kMarked));
  }
  EXPECT_EQ(Results(), "1 1 0");
  EXPECT_THAT(
      shadow_.GetReport().Summary(""),
      HasSubstr("default/fits fits on b, but was marked Unschedulable"));
}

TEST_F(ShadowTest, ARefusalMayComeFromRoomThatIsPromisedOrJustFreed) {
  Start({On(Taking(4, "full"), "a")});
  See(Taking(4, "first"));
  See(Taking(4, "second"));
  See(WithStatus(Taking(4, "second"), kMarked));
  See(On(Taking(4, "first"), "b"));
  EXPECT_EQ(Results(), "2 0 0");
  See(Taking(4, "third"));
  Delete(Taking(4, "full"));
  Delete(Taking(4, "second"));
  See(WithStatus(Taking(4, "third"), kMarked));
  EXPECT_EQ(Results(), "2 0 1");
}

TEST_F(ShadowTest, ComparesVictimsWhetherTheyGoBeforeOrAfterTheNomination) {
  const PodYaml low = On(Taking(4, "low", 1), "a");
  const PodYaml high = On(Taking(4, "high", 5), "b");
  const std::string preempted =
      "conditions: [{type: DisruptionTarget, status: 'True', reason: "
      "PreemptionByScheduler}]";
  Start({low, high});
  See(Taking(4, "urgent", 9));
  See(WithStatus(high, preempted));
  Delete(high);
  See(WithStatus(Taking(4, "urgent", 9),
                 absl::StrCat("nominatedNodeName: b, ", kMarked)));
  See(On(Taking(4, "urgent", 9), "b"));
  EXPECT_EQ(Results(), "2 0 0");
  See(Taking(4, "next", 9));
  See(WithStatus(Taking(4, "next", 9),
                 absl::StrCat("nominatedNodeName: a, ", kMarked)));
  See(WithStatus(low, preempted));
  EXPECT_EQ(Results(), "3 0 0");
  EXPECT_THAT(shadow_.GetReport().victims, ElementsAre(1, 0, 1, 0));
}

TEST_F(ShadowTest, SkipsWhatItIsLateForAndKeepsFewDisagreements) {
  Start();
  Schedule(Taking(5, "missed"), "a");
  clock_.Advance(absl::Minutes(1));
  EXPECT_EQ(Results(), "0 0 1");
  EXPECT_THAT(shadow_.GetReport().doubts, ElementsAre(0, 0, 1));
  for (int i = 0; i < 30; ++i) Schedule(Taking(5, absl::StrCat("p", i)), "a");
  EXPECT_EQ(Results(), "0 30 1");
  EXPECT_EQ(shadow_.GetReport().kept.size(), Shadow::kMaxKept);
}

TEST_F(ShadowTest, ConcurrentWatchesWaitForRoomAndLoseNothing) {
  constexpr int kPods = Arrivals::kCapacity + 500;
  Start();
  const PodPtr model = MakePod({});
  std::atomic<bool> done = false;
  const std::jthread watch([&] {
    for (int i = 0; i < kPods; ++i) {
      auto pod = std::make_shared<Pod>(*model);
      pod->name = pod->uid = absl::StrCat("p", i);
      sink_.Upsert(pod);
      sink_.Upsert(pod->On(Symbol("unknown")));
    }
    done = true;
  });
  while (!done) shadow_.Step();
  EXPECT_EQ(Results(), absl::StrCat("0 0 ", kPods));
  EXPECT_GT(shadow_.GetReport().doubts[2], 0);
}

}  // namespace
}  // namespace lodestone
