#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "index/savepoint.h"
#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string Where(absl::string_view expression) {
  return absl::StrCat("deviceClassName: gpu, selectors: [{cel: {expression: \"",
                      expression, "\"}}]");
}

class DevicesTest : public RulesTest {
 protected:
  DevicesTest() {
    AddNodes({{.name = "a"},
              {.name = "b"},
              {.name = "c", .allocatable = "pods: 9, example.com/gpu: 2"}});
    Add(Kind::kDeviceClass,
        "metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}");
    Add(Kind::kResourceSlice,
        "metadata: {name: a}, spec: {driver: d, pool: {name: a, "
        "resourceSliceCount: 1}, nodeName: a, "
        "devices: [{name: one, attributes: {size: {int: 80}, root: {int: 0}}}, "
        "{name: two, attributes: {size: {int: 40}, root: {int: 1}}}]}");
    Add(Kind::kResourceSlice,
        "metadata: {name: b}, spec: {driver: d, pool: {name: b, "
        "resourceSliceCount: 1}, nodeName: b, "
        "devices: [{name: one, attributes: {size: {int: 40}}}]}");
  }

  void AddClaim(absl::string_view name, absl::string_view request,
                absl::string_view status = "") {
    Add(Kind::kResourceClaim,
        absl::StrCat("metadata: {name: ", name,
                     "}, spec: {devices: {requests: [{name: r, exactly: {",
                     request, "}}]}}, status: {", status, "}"));
  }

  const PodYaml pod_ = {
      .spec = "resourceClaims: [{name: gpu, resourceClaimName: mine}]"};
};

TEST_F(DevicesTest, AMissingClaimOrClassRulesOutEveryNode) {
  EXPECT_THAT(Reasons(pod_, "a"),
              HasSubstr("resourceclaim \"mine\" not found"));
  AddClaim("mine", "deviceClassName: tpu");
  EXPECT_THAT(Reasons(pod_, "a"), HasSubstr("device class tpu does not exist"));
}

TEST_F(DevicesTest, ANodeNeedsEnoughDevicesThatNoOtherClaimHas) {
  AddClaim("mine", "deviceClassName: gpu");
  EXPECT_EQ(Feasible(pod_), "a b");
  AddClaim("mine", "deviceClassName: gpu, count: 2");
  EXPECT_EQ(Feasible(pod_), "a");
  AddClaim(
      "theirs", "deviceClassName: gpu",
      "allocation: {devices: {results: [{driver: d, pool: a, device: two}]}}");
  EXPECT_EQ(Feasible(pod_), "");
}

TEST_F(DevicesTest, AnAllocatedClaimKeepsThePodToItsNodes) {
  AddClaim("mine", "deviceClassName: gpu",
           "allocation: {nodeSelector: {nodeSelectorTerms: [{matchFields: "
           "[{key: metadata.name, operator: In, values: [b]}]}]}}");
  EXPECT_EQ(Feasible(pod_), "b");
}

TEST_F(DevicesTest,
       AResourceThatAClassBacksComesFromDevicesWhereANodeDoesNotListIt) {
  EXPECT_EQ(Feasible({.spec = Requesting("example.com/gpu: 1")}), "a b c");
  EXPECT_EQ(Feasible({.spec = Requesting("example.com/gpu: 2")}), "a c");
  EXPECT_EQ(Feasible({.spec = Requesting("example.com/gpu: 3")}), "");
  EXPECT_EQ(Feasible({.spec = Requesting(
                          "deviceclass.resource.kubernetes.io/gpu: 1")}),
            "a b");
}

TEST_F(DevicesTest, AReasonNamesTheRequestTheSelectorAndTheHolder) {
  AddClaim("mine", Where("device.attributes.d.size > 50"));
  EXPECT_EQ(Feasible(pod_), "a");
  AddClaim(
      "theirs", "deviceClassName: gpu",
      "allocation: {devices: {results: [{driver: d, pool: a, device: one}]}}");
  EXPECT_THAT(Reasons(pod_, "a"),
              AllOf(HasSubstr("the request r of the claim mine needs 1 device"),
                    HasSubstr("1 is held by default/theirs"),
                    HasSubstr("1 is excluded by the selector "
                              "`device.attributes.d.size > 50`")));
  EXPECT_THAT(Reasons(pod_, "c"), HasSubstr("the node reaches none"));
}

TEST_F(DevicesTest, AClassThatCannotBeListedMayExist) {
  const PodYaml pod = {
      .spec = Requesting("deviceclass.resource.kubernetes.io/tpu: 1")};
  EXPECT_EQ(Feasible(pod), "");
  KindSet unlisted;
  unlisted[Kind::kDeviceClass] = true;
  index_.SetUnlisted(unlisted);
  EXPECT_EQ(Feasible(pod), "a b");
}

TEST_F(DevicesTest, AReasonNamesTheConstraint) {
  Add(Kind::kResourceClaim,
      "metadata: {name: mine}, spec: {devices: {requests: [{name: r, exactly: "
      "{deviceClassName: gpu, count: 2}}], constraints: [{matchAttribute: "
      "d/root}]}}");
  EXPECT_THAT(Reasons(pod_, "a"),
              HasSubstr("needs devices with the same d/root"));
}

TEST_F(DevicesTest, AnErrorOnOneDeviceRulesOutEveryNode) {
  AddClaim("mine", Where("device.attributes.d.root == 0"));
  EXPECT_EQ(Feasible(pod_), "");
  EXPECT_THAT(Reasons(pod_, "a"),
              HasSubstr("claim default/mine: selector #0: CEL runtime error: "
                        "no such key: root"));
}

TEST_F(DevicesTest, ATaintRuleKeepsOffTheRequestsThatDoNotTolerateIt) {
  const auto add_rule = [&](absl::string_view selector) {
    Add(Kind::kDeviceTaintRule,
        absl::StrCat("metadata: {name: repair}, spec: {", selector,
                     "taint: {key: repair, effect: NoSchedule}}"));
  };
  AddClaim("mine", "deviceClassName: gpu");
  add_rule("");
  EXPECT_EQ(Feasible(pod_), "a b");
  add_rule("deviceSelector: {device: one}, ");
  EXPECT_EQ(Feasible(pod_), "a");
  EXPECT_THAT(Reasons(pod_, "b"), HasSubstr("by the taint repair:NoSchedule"));
  add_rule("deviceSelector: {driver: d, pool: a}, ");
  EXPECT_EQ(Feasible(pod_), "b");
  add_rule("deviceSelector: {}, ");
  EXPECT_EQ(Feasible(pod_), "");
  AddClaim("mine", "deviceClassName: gpu, tolerations: [{operator: Exists}]");
  EXPECT_EQ(Feasible(pod_), "a b");
}

TEST_F(DevicesTest, VerdictsFollowSlicesClassesAndSavepoints) {
  AddClaim("mine", "deviceClassName: gpu");
  {
    const Savepoint trial(index_);
    AddClaim("theirs", "deviceClassName: gpu",
             "allocation: {devices: {results: [{driver: d, pool: b, device: "
             "one}]}}");
    EXPECT_EQ(Feasible(pod_), "a");
  }
  EXPECT_EQ(Feasible(pod_), "a b");
  Add(Kind::kResourceSlice,
      "metadata: {name: newer}, spec: {driver: d, pool: {name: b, generation: "
      "1, resourceSliceCount: 1}, nodeName: b}");
  EXPECT_EQ(Feasible(pod_), "a");
  Add(Kind::kResourceSlice,
      "metadata: {name: net}, spec: {driver: e, pool: {name: net, "
      "resourceSliceCount: 1},  devices: [{name: one}]}");
  EXPECT_EQ(Feasible(pod_), "a b c");
  Add(Kind::kDeviceClass,
      "metadata: {name: gpu}, spec: {selectors: [{cel: {expression: "
      "\"device.driver == 'd'\"}}]}");
  EXPECT_EQ(Feasible(pod_), "a");
}

TEST_F(DevicesTest, PackingKeepsAWholeNodeForTheClaimsThatNeedOne) {
  profile_.SetStrategy(Profile::Strategy::kLeastFragmented);
  profile_.fit_resources = {{Symbol("example.com/gpu"), 1}};
  Add(Kind::kResourceSlice,
      "metadata: {name: b}, spec: {driver: d, pool: {name: b, "
      "resourceSliceCount: 1}, nodeName: b, "
      "devices: [{name: one}, {name: two}, {name: three}]}");
  AddClaim("mine", "deviceClassName: gpu");
  EXPECT_EQ(Best(pod_), "a");
  AddClaim("pair", "deviceClassName: gpu, count: 2");
  AddPods({{.name = "large",
            .spec = "resourceClaims: [{name: gpu, resourceClaimName: pair}]"}});
  EXPECT_EQ(Best(pod_), "b");
}

}  // namespace
}  // namespace lodestone
