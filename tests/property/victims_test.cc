// Holds the search for victims, which ranks nodes by bounds, to trying them
// all.

#include "engine/victims.h"

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

class CrowdedCluster {
 public:
  explicit CrowdedCluster(int seed) : random_(seed) {
    for (int i = 0; i < kNodes; ++i)
      index_.Upsert(MakeNode({.name = absl::StrCat("n", i),
                              .labels = absl::StrCat("zone: z", i % 3),
                              .allocatable = absl::StrCat(
                                  "cpu: 8, memory: 8, pods: ", 4 + Below(4))}));
    if (Below(2) == 0)
      index_.Upsert(MakeObject(
          Kind::kPodDisruptionBudget,
          absl::StrCat("metadata: {name: b}, spec: {selector: {matchLabels: "
                       "{app: a0}}}, status: {disruptionsAllowed: ",
                       Below(2), "}")));
    for (int i = 0; i < kPods; ++i) Run(i);
  }

  // Replaces a pod, or holds a node for one.
  void Change() {
    if (Below(4) > 0) return Run(Below(kPods));
    index_.Assume(MakePod(Random(absl::StrCat("held-", Below(3))))
                      ->On(Symbol(absl::StrCat("n", Below(kNodes)))),
                  Index::Standing::kHeld);
  }

  // Few sorts of pod preempt, so that kept bounds are used again.
  PodPtr Preemptor() {
    const int rule = Below(5);
    return MakePod({.labels = "app: a1",
                    .spec = absl::StrCat(
                        Requesting(Below(2) == 0 ? "cpu: 2, memory: 1"
                                                 : "cpu: 4, memory: 5"),
                        ", priority: ", 1 + 2 * Below(2), ", ",
                        rule == 0   ? RequiredAntiAffinity("app: a1", kHostname)
                        : rule == 1 ? HardSpread("app: a1", "zone")
                        : rule == 2 ? RequiredAffinity("app: a2", kHostname)
                                    : "")});
  }

  Index& index() { return index_; }

 private:
  static constexpr int kNodes = 12;
  static constexpr int kPods = 4 * kNodes;

  int Below(int bound) { return static_cast<int>(random_() % bound); }

  PodYaml Random(const std::string& name) {
    PodYaml pod{.name = name, .labels = absl::StrCat("app: a", Below(3))};
    const int cpu = 1 + Below(3);
    pod.spec = Requesting(absl::StrCat("cpu: ", cpu, ", memory: ", Below(4)));
    absl::StrAppend(&pod.spec, ", priority: ", Below(4) - 1);
    return pod;
  }

  void Run(int number) {
    PodYaml pod = Random(absl::StrCat("p", number));
    pod.node = absl::StrCat("n", number % kNodes);
    if (Below(6) > 0)
      pod.status =
          absl::StrCat("startTime: '2020-01-01T00:00:0", Below(10), "Z'");
    if (Below(10) == 0)
      pod.metadata = "deletionTimestamp: '2020-01-02T00:00:00Z'";
    if (Below(8) == 0)
      pod.annotations = RulesAnnotation(
          absl::StrCat("gang: {name: g", Below(3), ", minPods: 2}"));
    index_.Upsert(MakePod(pod));
  }

  std::mt19937 random_;
  Index index_;
};

TEST(VictimsPropertyTest, NoNodeHasAMilderEvictionThanThatFound) {
  const EngineOptions options;
  int single = 0;
  int several = 0;
  for (int seed = 1; seed <= 60; ++seed) {
    CrowdedCluster cluster(seed);
    const NodeSet& nodes = cluster.index().nodes().all();
    DemandCache demands;
    for (int round = 0; round < 20; ++round) {
      SCOPED_TRACE(absl::StrCat("seed ", seed, ", round ", round));
      cluster.Change();
      const PodPtr pod = cluster.Preemptor();
      Decision decision(cluster.index(), demands, options, *pod,
                        absl::UnixEpoch());
      // Nobody is evicted from a node on which the pod fits.
      const NodeSet full = nodes - decision.Check(AllRules(), nodes).passed();
      const std::optional<Eviction> found = FindMildestEviction(decision, full);
      for (const NodeId node : full) {
        const std::optional<Eviction> other = FindVictims(decision, node);
        ASSERT_TRUE(!other || (found && !IsMilder(*other, *found))) << node;
      }
      if (found) ++(found->victims.size() == 1 ? single : several);
    }
  }
  EXPECT_GT(single, 100);
  EXPECT_GT(several, 20);
}

}  // namespace
}  // namespace lodestone
