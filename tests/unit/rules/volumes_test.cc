#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

std::string Mounting(const std::vector<std::string>& claims) {
  return absl::StrCat(
      "volumes: [",
      absl::StrJoin(claims, ", ",
                    [](std::string* out, const std::string& claim) {
                      absl::StrAppend(
                          out, "{name: ", claim,
                          ", persistentVolumeClaim: {claimName: ", claim, "}}");
                    }),
      "]");
}

std::string OnlyOn(absl::string_view node) {
  return absl::StrCat(
      "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "
      "[{key: ",
      kHostname, ", operator: In, values: [", node, "]}]}]}}");
}

class VolumesTest : public RulesTest {
 protected:
  VolumesTest() {
    AddNodes({{.name = "a", .labels = "topology.kubernetes.io/zone: east"},
              {.name = "b", .labels = "topology.kubernetes.io/zone: west"},
              {.name = "c"}});
  }

  void AddLateClass(absl::string_view fields) {
    Add(Kind::kStorageClass,
        absl::StrCat(
            "metadata: {name: late}, volumeBindingMode: WaitForFirstConsumer, ",
            fields));
  }

  void AddWaitingClaim(absl::string_view name, absl::string_view size,
                       absl::string_view annotations = "") {
    Add(Kind::kPersistentVolumeClaim,
        absl::StrCat("metadata: {name: ", name, ", annotations: {", annotations,
                     "}}, spec: {storageClassName: late, accessModes: "
                     "[ReadWriteOnce], resources: {requests: {storage: ",
                     size, "}}}"));
  }

  void AddFreeVolume(absl::string_view name, absl::string_view size,
                     absl::string_view node) {
    Add(Kind::kPersistentVolume,
        absl::StrCat("metadata: {name: ", name,
                     "}, spec: {storageClassName: late, accessModes: "
                     "[ReadWriteOnce], capacity: {storage: ",
                     size, "}, ", OnlyOn(node),
                     "}, status: {phase: Available}"));
  }

  // A claim and a volume of the same name.
  void AddBound(absl::string_view name,
                absl::string_view mode = "ReadWriteOnce",
                absl::string_view labels = "") {
    Add(Kind::kPersistentVolumeClaim,
        absl::StrCat("metadata: {name: ", name,
                     ", annotations: {pv.kubernetes.io/bind-completed: "
                     "'yes'}}, spec: {volumeName: ",
                     name, ", accessModes: [", mode, "]}"));
    Add(Kind::kPersistentVolume,
        absl::StrCat("metadata: {name: ", name, ", labels: {", labels,
                     "}}, spec: {csi: {driver: disk, volumeHandle: ", name,
                     "}, claimRef: {namespace: default, name: ", name, "}}"));
  }
};

TEST_F(VolumesTest, EachWaitingClaimNeedsAVolumeOfItsOwnOnTheSameNode) {
  AddLateClass("provisioner: kubernetes.io/no-provisioner");
  AddWaitingClaim("small", "1Gi");
  AddWaitingClaim("large", "5Gi");
  AddFreeVolume("a1", "9Gi", "a");
  AddFreeVolume("b1", "1Gi", "b");
  AddFreeVolume("b2", "5Gi", "b");
  AddFreeVolume("c1", "1Gi", "c");
  EXPECT_EQ(Feasible({.spec = Mounting({"small"})}), "a b c");
  EXPECT_EQ(Feasible({.spec = Mounting({"large"})}), "a b");
  EXPECT_EQ(Feasible({.spec = Mounting({"large", "small"})}), "b");
  EXPECT_THAT(
      Reasons({.spec = Mounting({"large"})}, "c"),
      HasSubstr(
          "[U] node(s) didn't find available persistent volumes to bind"));
}

TEST_F(VolumesTest, AVolumeThatIsAlreadyGivenToTheClaimDecidesAlone) {
  AddLateClass("provisioner: kubernetes.io/no-provisioner");
  AddWaitingClaim("data", "1Gi");
  AddFreeVolume("free", "1Gi", "a");
  Add(Kind::kPersistentVolume,
      absl::StrCat("metadata: {name: given}, status: {phase: Bound}, spec: "
                   "{storageClassName: late, capacity: {storage: 1Gi}, "
                   "claimRef: {namespace: default, name: data}, ",
                   OnlyOn("b"), "}"));
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "b");
}

TEST_F(VolumesTest, AClassProvisionsOnlyInItsTopologies) {
  AddLateClass(
      "provisioner: disk, allowedTopologies: [{matchLabelExpressions: [{key: "
      "topology.kubernetes.io/zone, values: [west]}]}]");
  AddWaitingClaim("data", "1Gi");
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "b");
}

TEST_F(VolumesTest, ASelectedNodeRulesOutTheOthers) {
  AddLateClass("provisioner: disk");
  AddWaitingClaim("data", "1Gi", "volume.kubernetes.io/selected-node: c");
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "c");
}

TEST_F(VolumesTest, CapacityCountsOnlyIfTheDriverPublishesIt) {
  AddLateClass("provisioner: disk");
  AddWaitingClaim("data", "5Gi");
  Add(Kind::kCsiStorageCapacity,
      "metadata: {name: east}, storageClassName: late, capacity: 9Gi, "
      "nodeTopology: {matchLabels: {topology.kubernetes.io/zone: east}}");
  Add(Kind::kCsiStorageCapacity,
      "metadata: {name: all}, storageClassName: late, capacity: 9Gi, "
      "maximumVolumeSize: 1Gi, nodeTopology: {}");
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "a b c");
  Add(Kind::kCsiDriver,
      "metadata: {name: disk}, spec: {storageCapacity: true}");
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "a");
  EXPECT_THAT(Reasons({.spec = Mounting({"data"})}, "b"),
              HasSubstr("did not have enough free storage"));
}

TEST_F(VolumesTest, ANodeWithNoZoneTakesAVolumeOfAnyZone) {
  AddBound("data", "ReadWriteOnce",
           "failure-domain.beta.kubernetes.io/zone: north__west");
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "b c");
}

TEST_F(VolumesTest,
       AReadWriteOncePodClaimInUseRulesOutEveryNodeUntilItsPodGoes) {
  AddBound("data", "ReadWriteOncePod");
  const PodYaml user = {
      .name = "user", .node = "a", .spec = Mounting({"data"})};
  AddPods({user});
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "");
  EXPECT_THAT(Reasons({.spec = Mounting({"data"})}, "b"),
              AllOf(HasSubstr("[R]"), HasSubstr("default/user")));
  index_.Erase(*MakePod(user));
  EXPECT_EQ(Feasible({.spec = Mounting({"data"})}), "a b c");
}

TEST_F(VolumesTest, AnInlineDiskIsSharedOnANodeOnlyIfAllJustReadIt) {
  const auto disk = [](absl::string_view read_only) {
    return absl::StrCat(
        "volumes: [{name: d, gcePersistentDisk: {pdName: d, readOnly: ",
        read_only, "}}]");
  };
  AddPods({{.name = "reader", .node = "a", .spec = disk("true")},
           {.name = "writer", .node = "b", .spec = disk("false")}});
  EXPECT_EQ(Feasible({.spec = disk("true")}), "a c");
  EXPECT_EQ(Feasible({.spec = disk("false")}), "c");
}

TEST_F(VolumesTest, AVolumeCountsOnceAgainstTheLimitAndAnAttachmentCountsToo) {
  for (const char* name : {"old", "new", "left"}) AddBound(name);
  for (const char* node : {"a", "b"})
    Add(Kind::kCsiNode,
        absl::StrCat(
            "metadata: {name: ", node,
            "}, spec: {drivers: [{name: disk, allocatable: {count: 1}}]}"));
  AddPods({{.name = "user", .node = "a", .spec = Mounting({"old"})}});
  EXPECT_EQ(Feasible({.spec = Mounting({"old"})}), "a b c");
  EXPECT_EQ(Feasible({.spec = Mounting({"new"})}), "b c");
  Add(Kind::kVolumeAttachment,
      "metadata: {name: x}, spec: {attacher: disk, nodeName: b, source: "
      "{persistentVolumeName: left}}");
  EXPECT_EQ(Feasible({.spec = Mounting({"new"})}), "c");
}

}  // namespace
}  // namespace lodestone
