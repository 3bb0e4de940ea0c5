// Quantities, versions, and what a pod asks for.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/quantity.h"
#include "model/version.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(QuantityTest, ReadsEverySuffixAndRoundsUp) {
  const std::vector<std::tuple<std::string, int64_t, int64_t>> cases = {
      {"0", 0, 0},
      {"100m", 100, 1},
      {"0.0001", 1, 1},
      {"1n", 1, 1},
      {"1500u", 2, 1},
      {"+1.", 1000, 1},
      {".5Ki", 512000, 512},
      {"1.5Mi", 1572864000, 1572864},
      {"2k", 2000000, 2000},
      {"1e3", 1000000, 1000},
      {"1E-2", 10, 1},
      {"1e-2000000000", 1, 1},
      {"1E", kMaxAmount, kMaxAmount},
      {"9e2000000000", kMaxAmount, kMaxAmount},
      {"1.0000000000000000000000000000000000000001", 1001, 2},
  };
  for (const auto& [text, millis, units] : cases) {
    const auto amount = ParseQuantity(text);
    ASSERT_TRUE(amount) << text;
    EXPECT_EQ(ToMillis(*amount), millis) << text;
    EXPECT_EQ(ToUnits(*amount), units) << text;
  }
}

TEST(QuantityTest, RefusesWhatKubernetesDoes) {
  for (const char* text : {"", "m", ".", "1K", "1mi", "1 Gi", "1GB", "1e",
                           "1e1.5", "0x10", "1,5"}) {
    EXPECT_FALSE(ParseQuantity(text)) << text;
  }
}

TEST(VersionTest, KeepsTheLeadingNumbers) {
  EXPECT_THAT(*ParseVersion("v1.33.4-eks-db838b0"), ElementsAre(1, 33, 4));
  EXPECT_THAT(*ParseVersion("5.15"), ElementsAre(5, 15));
  EXPECT_THAT(*ParseVersion("containerd://1.7.2+k3s1"), ElementsAre(1, 7, 2));
  EXPECT_THAT(*ParseVersion("4.18.0.el8"), ElementsAre(4, 18, 0));
  for (const char* text : {"", "latest", "v", "-1", "99999999999999999999"}) {
    EXPECT_FALSE(ParseVersion(text)) << text;
  }
}

std::string Container(absl::string_view name, absl::string_view cpu,
                      bool sidecar = false) {
  return absl::StrCat("{name: ", name, ", resources: {requests: {cpu: ", cpu,
                      "}}", sidecar ? ", restartPolicy: Always}" : "}");
}

TEST(DemandTest, AddsUpAsTheSchedulerDoes) {
  struct Case {
    std::string name;
    PodYaml pod;
    int64_t cpu;
    int64_t scored_cpu;
  };
  const std::string resized =
      "containerStatuses: [{name: main, allocatedResources: {cpu: 3}, "
      "resources: {requests: {cpu: 2}}}]";
  const std::string pod_resized =
      "allocatedResources: {cpu: 4}, resources: {requests: {cpu: 5}}";
  const std::vector<Case> cases = {
      {"sums exactly, then rounds",
       {.spec = absl::StrCat("containers: [", Container("a", "500u"), ",",
                             Container("b", "500u"), "]")},
       1,
       1},
      {"an init container counts with only the sidecars before it",
       {.spec =
            absl::StrCat("initContainers: [", Container("a", "1", true), ",",
                         Container("b", "5"), ",", Container("c", "2", true),
                         "], ", Requesting("cpu: 1"))},
       6000,
       6000},
      {"sidecars run beside the containers",
       {.spec = absl::StrCat("initContainers: [", Container("a", "2", true),
                             "], ", Requesting("cpu: 1"))},
       3000,
       3000},
      {"a missing request is scored as 100m", {.spec = Requesting("")}, 0, 100},
      {"an explicit zero stays zero", {.spec = Requesting("cpu: 0")}, 0, 0},
      {"pod-level requests replace the sum, and overhead is added",
       {.spec = "resources: {requests: {cpu: 4}}, overhead: {cpu: 250m}, " +
                Requesting("cpu: 1")},
       4250,
       4250},
      {"pod-level memory leaves a container's missing cpu at zero if another "
       "has some",
       {.spec = absl::StrCat(
            "resources: {requests: {memory: 1Gi}}, containers: [{name: a}, ",
            Container("b", "1"), "]")},
       1000,
       1000},
      {"a resize counts its largest figure",
       {.node = "n", .spec = Requesting("cpu: 1"), .status = resized},
       3000,
       3000},
      {"an infeasible resize leaves the spec out",
       {.node = "n",
        .spec = Requesting("cpu: 9"),
        .status =
            resized +
            ", conditions: [{type: PodResizePending, reason: Infeasible}]"},
       3000,
       3000},
      {"a pod-level resize counts its largest figure",
       {.node = "n",
        .spec = "resources: {requests: {cpu: 1}}",
        .status = pod_resized},
       5000,
       5000},
      {"an infeasible pod-level resize leaves the spec out",
       {.node = "n",
        .spec = "resources: {requests: {cpu: 9}}",
        .status =
            pod_resized +
            ", conditions: [{type: PodResizePending, reason: Infeasible}]"},
       5000,
       5000},
      {"the pod's own status counts only with pod-level requests",
       {.node = "n", .spec = Requesting("cpu: 1"), .status = pod_resized},
       1000,
       1000},
      {"a pod with no node asks for its spec, whatever its status",
       {.spec = "resources: {requests: {cpu: 1}}", .status = pod_resized},
       1000,
       1000},
  };
  for (const Case& c : cases) {
    const PodPtr pod = MakePod(c.pod);
    EXPECT_EQ(pod->spec->demand.requests.cpu, c.cpu) << c.name;
    EXPECT_EQ(pod->spec->demand.scored_cpu, c.scored_cpu) << c.name;
  }
}

TEST(PodTest, ReplicasShareTheirSpec) {
  const std::string spec =
      RequiredAntiAffinity("app: a, tier: b, x: y", "rack");
  EXPECT_EQ(MakePod({.name = "a", .node = "n1", .spec = spec})->spec,
            MakePod({.name = "b", .spec = spec})->spec);
  EXPECT_NE(MakePod({.ns = "other", .spec = spec})->spec,
            MakePod({.spec = spec})->spec);
}

TEST(PodTest, AnUntaggedImageIsLatestEvenBehindAPort) {
  const PodPtr pod = MakePod({.spec = "containers: [{image: 'host:5000/web'}, "
                                      "{image: 'host:5000/web:2'}]"});
  EXPECT_THAT(pod->spec->images, ElementsAre(Symbol("host:5000/web:latest"),
                                             Symbol("host:5000/web:2")));
}

TEST(PodTest, TextAtFaultIsEscapedAndCutShort) {
  const std::string text = "\"a\\n" + std::string(500, 'b') + "\"";
  for (const std::string& annotation :
       {"io.rancher.scheduler.global: " + text,
        "io.rancher.scheduler.affinity/host_label: " + text,
        "lodestone.scheduling/rules: '{maxPerDomain: [{maxPods: 1, "
        "topologyKey: " +
            text + "}]}'",
        "lodestone.scheduling/rules: '{nodeVersions: [{key: k, operator: " +
            text + "}]}'"}) {
    const std::string invalid =
        MakePod({.annotations = annotation})->spec->invalid;
    EXPECT_THAT(invalid, HasSubstr(R"("a\nbbb)"));
    EXPECT_THAT(invalid, HasSubstr("bbb...\""));
  }
}

TEST(PodTest, WhatCannotBeUnderstoodIsNamedAndTheRestIsKept) {
  const PodPtr pod = MakePod({.spec = Requesting("cpu: 1") + ", " +
                                      RequiredAffinity("app: 'a b'", "rack")});
  EXPECT_THAT(
      pod->spec->invalid,
      HasSubstr("podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]."
                "labelSelector: "
                "\"a b\" is not a valid label value"));
  EXPECT_EQ(pod->spec->demand.requests.cpu, 1000);
}

TEST(PodTest, TooManyTermsAreRefused) {
  std::string items = "a";
  for (int i = 0; i < 1000; ++i) items += ",a";
  const PodPtr pod =
      MakePod({.annotations = "io.rancher.scheduler.affinity/host_label: '" +
                              items + "'"});
  EXPECT_THAT(pod->spec->invalid, HasSubstr("the limit is 1000"));
}

}  // namespace
}  // namespace lodestone
