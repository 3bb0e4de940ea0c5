#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

std::string Gpus(int gpus, int cpus = 1) {
  return Requesting(absl::StrCat("cpu: ", cpus, ", nvidia.com/gpu: ", gpus));
}

class FragmentationTest : public RulesTest {
 protected:
  FragmentationTest() {
    profile_.SetStrategy(Profile::Strategy::kLeastFragmented);
    profile_.fit_resources = {{Symbol("nvidia.com/gpu"), 1}};
  }

  void AddNode(const std::string& name, int gpus, int cpus = 64) {
    AddNodes({{.name = name,
               .allocatable = absl::StrCat("pods: 110, cpu: ", cpus,
                                           ", nvidia.com/gpu: ", gpus)}});
  }

  // Pending pods, which teach the mix and take no room.
  void Want(int count, const std::string& spec) {
    for (int i = 0; i < count; ++i)
      AddPods({{.name = absl::StrCat("wish-", wishes_++), .spec = spec}});
  }

  int wishes_ = 0;
};

TEST_F(FragmentationTest, AWholeNodeIsKeptForThePodsThatNeedOne) {
  AddNode("whole", 8);
  AddNode("large", 10);
  EXPECT_EQ(Best({.spec = Gpus(1)}), "whole");
  Want(9, Gpus(1));
  Want(1, Gpus(8));
  EXPECT_EQ(Best({.spec = Gpus(1)}), "large");
}

TEST_F(FragmentationTest, ARareShapeWeighsMoreWhereFewNodesCanHoldIt) {
  AddNode("largest", 8, 128);
  for (int i = 0; i < 50; ++i) AddNode(absl::StrCat("usual-", i), 8, 64);
  Want(40, Gpus(8, 8));
  Want(1, Gpus(8, 100));
  // On a usual node it strands GPUs for the common shape, which has room to
  // spare.
  EXPECT_NE(Best({.spec = Requesting("cpu: 60")}), "largest");
}

TEST_F(FragmentationTest, APodWithNoGpuLeavesTheCpusThatGpusNeed) {
  AddNode("tight", 1, 10);
  AddNode("ample", 1, 64);
  Want(1, Gpus(1, 8));
  EXPECT_EQ(Best({.spec = Requesting("cpu: 4")}), "ample");
}

TEST_F(FragmentationTest,
       APodsOwnPreferenceWinsAndDefaultSpreadingOnlyBreaksTies) {
  AddNode("whole", 8);
  AddNode("part", 4);
  Want(1, Gpus(8));
  Add(Kind::kService, "metadata: {name: job}, spec: {selector: {app: job}}");
  AddPods({{.name = "first",
            .node = "part",
            .labels = "app: job",
            .spec = Gpus(1)}});
  EXPECT_EQ(Best({.labels = "app: job", .spec = Gpus(1)}), "part");
  EXPECT_EQ(Best({.labels = "app: job"}), "whole");
  EXPECT_EQ(
      Best(
          {.spec =
               Gpus(1) +
               ", affinity: {nodeAffinity: "
               "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, "
               "preference: {matchExpressions: [{key: kubernetes.io/hostname, "
               "operator: In, values: [whole]}]}}]}}"}),
      "whole");
}

}  // namespace
}  // namespace lodestone
