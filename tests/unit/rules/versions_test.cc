#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "model/features.h"
#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class VersionsTest : public RulesTest {
 protected:
  void SetVersion(int minor, const FeatureOverrides& overrides = {}) {
    index_.SetFeatures(Features({1, minor}, overrides));
  }

  int64_t UsedCpu() { return index_.nodes()[0].used.requests.cpu; }

  void AddLateClaim(absl::string_view name, absl::string_view size) {
    Add(Kind::kStorageClass,
        "metadata: {name: late}, volumeBindingMode: WaitForFirstConsumer, "
        "provisioner: disks.io");
    Add(Kind::kPersistentVolumeClaim,
        absl::StrCat("metadata: {name: ", name,
                     "}, spec: {storageClassName: late, accessModes: "
                     "[ReadWriteOnce], resources: {requests: {storage: ",
                     size, "}}}"));
  }

  const PodYaml with_claim_ = {
      .spec = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"};
};

TEST(FeaturesTest, GatesFollowTheVersionUnlessOverridden) {
  const auto has = [](const Version& version,
                      const FeatureOverrides& overrides = {}) {
    return Features(version, overrides).Has(Gate::kMaxUnavailableStatefulSet);
  };
  EXPECT_FALSE(has({}));
  EXPECT_TRUE(has({1, 35, 3}));
  EXPECT_FALSE(has({1, 35, 4}));
  EXPECT_FALSE(has({1, 36, 0}));
  EXPECT_TRUE(has({1, 37}));
  EXPECT_TRUE(has({1, 34}, {.version = {1, 37}}));
  EXPECT_FALSE(
      has({1, 37}, {.gates = {{Gate::kMaxUnavailableStatefulSet, false}}}));
  EXPECT_TRUE(Features().IsAtLeast(34));
  EXPECT_FALSE(Features().IsAtLeast(35));
  EXPECT_EQ(Features({1, 37, 9}, {}).VersionNote(), "");
  EXPECT_THAT(Features({1, 38}, {}).VersionNote(),
              HasSubstr("Kubernetes 1.38"));
  EXPECT_EQ(ParseKubernetesVersion("v1.36.2-gke.1200"), (Version{1, 36, 2}));
  EXPECT_EQ(ParseKubernetesVersion("36"), std::nullopt);
}

TEST_F(VersionsTest, From136ANodeMustDeclareWhatThePodNeeds) {
  AddNodes(
      {{.name = "all",
        .status = "declaredFeatures: [RestartAllContainersOnContainerExits, "
                  "UserNamespacesHostNetworkSupport, VolumeBindMountOptions]"},
       {.name = "other", .status = "declaredFeatures: [Other]"},
       {.name = "none"}});
  for (const char* spec :
       {"containers: [{restartPolicyRules: [{action: RestartAllContainers}]}]",
        "initContainers: [{restartPolicyRules: [{action: "
        "RestartAllContainers}]}]",
        "containers: [{volumeMounts: [{bindMountOptions: [noexec]}]}]",
        "hostNetwork: true, hostUsers: false"}) {
    SetVersion(35);
    EXPECT_EQ(Feasible({.spec = spec}), "all other none");
    SetVersion(36);
    EXPECT_EQ(Feasible({.spec = spec}), "all") << spec;
    EXPECT_THAT(Reasons({.spec = spec}, "none"),
                HasSubstr("[U] node(s) didn't match Pod's required features"));
  }
  EXPECT_EQ(
      Feasible({.spec = "hostNetwork: true, containers: [{restartPolicyRules: "
                        "[{action: Restart}], volumeMounts: [{}]}]"}),
      "all other none");
}

TEST_F(VersionsTest, From137ADriverCanInsistOnBeingInstalled) {
  AddNodes({{.name = "has"}, {.name = "lacks"}, {.name = "bare"}});
  AddLateClaim("data", "1Gi");
  Add(Kind::kCsiNode,
      "metadata: {name: has}, spec: {drivers: [{name: disks.io}]}");
  Add(Kind::kCsiNode,
      "metadata: {name: lacks}, spec: {drivers: [{name: other.io}]}");
  SetVersion(37);
  EXPECT_EQ(Feasible(with_claim_), "has lacks bare");
  Add(Kind::kCsiDriver,
      "metadata: {name: disks.io}, spec: {preventPodSchedulingIfMissing: "
      "true}");
  EXPECT_EQ(Feasible(with_claim_), "has");
  EXPECT_THAT(
      Reasons(with_claim_, "bare"),
      HasSubstr("[R] disks.io CSI driver is not installed on the node"));
  SetVersion(36);
  EXPECT_EQ(Feasible(with_claim_), "has lacks bare");
}

TEST_F(VersionsTest, From137AResizeCountsByTotals) {
  const std::string swapping =
      "containers: [{name: a, resources: {requests: {cpu: 1}}}, {name: b, "
      "resources: {requests: {cpu: 3}}}]";
  const std::string swapped =
      "containerStatuses: [{name: a, allocatedResources: {cpu: 3}, resources: "
      "{requests: {cpu: 3}}}, "
      "{name: b, allocatedResources: {cpu: 1}, resources: {requests: {cpu: "
      "1}}}]";
  const std::string whole =
      "allocatedResources: {cpu: 3}, resources: {requests: {cpu: 2}}";
  const struct {
    const char* name;
    std::string spec;
    std::string status;
    int64_t before;
    int64_t from_1_37;
  } cases[] = {
      {"two containers swap amounts", swapping, swapped, 6000, 4000},
      {"an init container counts by its status",
       "initContainers: [{name: i, resources: {requests: {cpu: 1}}}]",
       "initContainerStatuses: [{name: i, allocatedResources: {cpu: 2}}]", 1000,
       2000},
      {"the pod's own status counts", Requesting("cpu: 1"), whole, 1000, 3000},
      {"that status has the overhead in it",
       "overhead: {cpu: 500m}, " + Requesting("cpu: 1"), whole, 1500, 3000},
      {"an infeasible spec is left out", swapping,
       "containerStatuses: [{name: a, allocatedResources: {cpu: 500m}}], "
       "conditions: [{type: PodResizePending, reason: Infeasible}]",
       4000, 500},
  };
  AddNodes({{.name = "n"}});
  for (const auto& each : cases) {
    SetVersion(36);
    AddPods({{.node = "n", .spec = each.spec, .status = each.status}});
    EXPECT_EQ(UsedCpu(), each.before) << each.name;
    SetVersion(37);
    EXPECT_EQ(UsedCpu(), each.from_1_37) << each.name;
    AddPods({{.node = "n",
              .labels = "a: b",
              .spec = each.spec,
              .status = each.status}});
    EXPECT_EQ(UsedCpu(), each.from_1_37) << each.name;
    SetVersion(36);
    EXPECT_EQ(UsedCpu(), each.before) << each.name;
  }
}

TEST_F(VersionsTest, From136BalanceIsScoredByItsChange) {
  const std::string room = "cpu: 10, memory: 10Gi, pods: 9";
  AddNodes({{.name = "empty", .allocatable = room},
            {.name = "uneven", .allocatable = room}});
  AddPods(
      {{.name = "other", .node = "uneven", .spec = Requesting("memory: 4Gi")}});
  const PodYaml pod = {.spec = Requesting("cpu: 4")};
  SetVersion(35);
  EXPECT_THAT(Scores(pod, "NodeResourcesBalancedAllocation"),
              ElementsAre(80, 100));
  SetVersion(36);
  EXPECT_THAT(Scores(pod, "NodeResourcesBalancedAllocation"),
              ElementsAre(65, 85));
}

TEST_F(VersionsTest, ImageVolumesCountFrom136AndLikeContainersFrom137) {
  AddNodes(
      {{.name = "n",
        .status =
            "images: [{names: ['model:latest'], sizeBytes: 1048576000}]"}});
  const PodYaml pod = {.spec =
                           "containers: [{image: app}], volumes: [{name: v, "
                           "image: {reference: model}}]"};
  SetVersion(35);
  EXPECT_THAT(Scores(pod, "ImageLocality"), ElementsAre(0));
  SetVersion(36);
  EXPECT_THAT(Scores(pod, "ImageLocality"), ElementsAre(100));
  SetVersion(37);
  EXPECT_EQ(Scores(pod, "ImageLocality"),
            Scores({.spec = "containers: [{image: app}, {image: model}]"},
                   "ImageLocality"));
  EXPECT_THAT(Scores(pod, "ImageLocality"), ElementsAre(49));
}

TEST_F(VersionsTest, From137TheNodeWithTheMostFreeStorageIsPreferred) {
  AddNodes({{.name = "tight"}, {.name = "roomy"}});
  AddLateClaim("data", "10Gi");
  Add(Kind::kCsiDriver,
      "metadata: {name: disks.io}, spec: {storageCapacity: true}");
  for (const auto& [node, size] :
       {std::pair("tight", "20Gi"), std::pair("roomy", "100Gi")}) {
    Add(Kind::kCsiStorageCapacity,
        absl::StrCat("metadata: {name: ", node,
                     "}, storageClassName: late, capacity: ", size,
                     ", nodeTopology: {matchLabels: {", kHostname, ": ", node,
                     "}}"));
  }
  SetVersion(36);
  EXPECT_THAT(Scores(with_claim_, "VolumeBinding"), IsEmpty());
  SetVersion(37);
  EXPECT_THAT(Scores(with_claim_, "VolumeBinding"), ElementsAre(50, 90));
  EXPECT_EQ(Best(with_claim_), "roomy");
}

}  // namespace
}  // namespace lodestone
