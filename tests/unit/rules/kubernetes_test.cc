// The corners of Kubernetes' rules, and the text of their explanations.

#include <gmock/gmock.h>

#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string NodeTerms(absl::string_view terms) {
  return absl::StrCat(
      "affinity: {nodeAffinity: "
      "{requiredDuringSchedulingIgnoredDuringExecution: "
      "{nodeSelectorTerms: [",
      terms, "]}}}");
}

TEST_F(RulesTest, EveryFailingRuleIsListedInFilterOrder) {
  AddNodes({{.name = "n1",
             .labels = "disk: hdd, rack: r2",
             .spec = "unschedulable: true, taints: [{key: gpu, value: a, "
                     "effect: NoSchedule}]",
             .allocatable = "cpu: 4, pods: 1"}});
  AddPods({{.name = "redis-0",
            .node = "n1",
            .labels = "app: redis",
            .spec = RequiredAntiAffinity("app: web", "rack") +
                    ", containers: [{ports: [{hostPort: 80}], resources: "
                    "{requests: {cpu: 3500m}}}]"}});
  EXPECT_EQ(Reasons({.node = "n9",
                     .labels = "app: web",
                     .spec = absl::StrCat(
                         "nodeSelector: {disk: ssd}, containers: [{ports: "
                         "[{hostPort: 80}], "
                         "resources: {requests: {cpu: 1}}}], ",
                         HardSpread("app: web", "zone"), ", ",
                         RequiredAntiAffinity("app: redis", "rack"))},
                    "n1"),
            R"([U] node(s) were unschedulable (the node is cordoned)
[U] node(s) didn't match the requested node name (spec.nodeName is n9)
[U] node(s) had untolerated taint(s) (the pod does not tolerate gpu=a:NoSchedule)
[U] node(s) didn't match Pod's node affinity/selector (nodeSelector needs disk=ssd, has disk=hdd)
[R] node(s) didn't have free ports for the requested pod ports (default/redis-0 uses host port 80/TCP)
[R] Too many pods (the node runs 1 pods, and allows 1)
[R] Insufficient cpu (needs cpu 1; 500m of 4 is free)
[U] node(s) didn't match pod topology spread constraints (missing required label) (the node has no zone label)
[R] node(s) didn't match pod anti-affinity rules (default/redis-0 matches app=redis and runs in rack=r2)
[R] node(s) didn't satisfy existing pods anti-affinity rules (default/redis-0 keeps app=web out of rack=r2))");
}

TEST_F(RulesTest, ARequestAboveTheWholeNodeIsUnresolvable) {
  AddNodes({{.name = "n1"}});
  EXPECT_THAT(Reasons({.spec = Requesting("example.com/gpu: 1")}, "n1"),
              StartsWith("[U] Insufficient example.com/gpu"));
}

TEST_F(RulesTest, AnInvalidNodeTermMatchesNothingAndTheOthersStillApply) {
  AddNodes({{.name = "n1", .labels = "cores: '08'"},
            {.name = "n2", .labels = "cores: many"}});
  const auto greater = [](absl::string_view than) {
    return absl::StrCat(
        "{matchExpressions: [{key: cores, operator: Gt, values: ['", than,
        "']}]}");
  };
  EXPECT_EQ(Feasible({.spec = NodeTerms(greater("007"))}), "n1");
  EXPECT_EQ(Feasible({.spec = NodeTerms(greater("-1"))}), "");
  EXPECT_EQ(
      Feasible({.spec = NodeTerms(greater("x") + ", {}, " + greater("1"))}),
      "n1");
  EXPECT_EQ(Feasible({.spec = NodeTerms("")}), "");
}

TEST_F(RulesTest, TwoNodeNamesInEveryTermConflict) {
  AddNodes({{.name = "n1"}});
  EXPECT_THAT(
      Reasons({.spec = NodeTerms(
                   "{matchFields: [{key: metadata.name, operator: In, values: "
                   "[n1]}, "
                   "{key: metadata.name, operator: In, values: [n2]}]}")},
              "n1"),
      StartsWith("[U] pod affinity terms conflict"));
}

TEST_F(RulesTest, NumericTolerationsCompareTheTaintWithCanonicalIntegers) {
  AddNodes(
      {{.name = "n1",
        .spec = "taints: [{key: sla, value: '950', effect: NoSchedule}]"},
       {.name = "n2",
        .spec = "taints: [{key: sla, value: '0950', effect: NoSchedule}]"}});
  EXPECT_EQ(
      Feasible(
          {.spec = "tolerations: [{key: sla, operator: Gt, value: '900'}]"}),
      "n1");
  EXPECT_EQ(
      Feasible(
          {.spec = "tolerations: [{key: sla, operator: Lt, value: '900'}]"}),
      "");
  EXPECT_EQ(
      Feasible(
          {.spec = "tolerations: [{key: sla, operator: Like, value: '950'}]"}),
      "");
}

TEST_F(RulesTest, ANegativeNamespaceSelectorLeavesOutWhatItNames) {
  AddNodes({{.name = "n1"}, {.name = "n2"}});
  Add(Kind::kNamespace, "metadata: {name: test, labels: {env: test}}");
  Add(Kind::kNamespace, "metadata: {name: shop}");
  AddPods({{.ns = "test", .node = "n1"}, {.ns = "shop", .node = "n2"}});
  EXPECT_EQ(
      Feasible({.spec = "affinity: {podAntiAffinity: "
                        "{requiredDuringSchedulingIgnoredDuringExecution: "
                        "[{labelSelector: {}, topologyKey: "
                        "kubernetes.io/hostname, namespaceSelector: "
                        "{matchExpressions: [{key: env, operator: NotIn, "
                        "values: [test]}]}}]}}"}),
      "n1");
}

TEST_F(RulesTest, AnEmptySpreadSelectorCountsEveryPodOfTheNamespace) {
  AddNodes({{.name = "n1"}, {.name = "n2"}});
  AddPods({{.name = "a", .node = "n1"},
           {.name = "b", .ns = "other", .node = "n2"}});
  EXPECT_EQ(Feasible({.spec = HardSpread("", kHostname)}), "n2");
}

TEST_F(RulesTest, PodLevelRequestsAreScored) {
  AddNodes({{.name = "n1"}});
  const PodYaml pod{.spec = "resources: {requests: {cpu: 1, memory: 2Gi}}, " +
                            Requesting("")};
  EXPECT_THAT(Scores(pod, "NodeResourcesFit"), ElementsAre(75));
  profile_.strategy = Profile::Strategy::kMostAllocated;
  EXPECT_THAT(Scores(pod, "NodeResourcesFit"), ElementsAre(25));
}

TEST_F(RulesTest, HardSpreadLeavesOutNodesThatLackAnotherConstraintsKey) {
  AddNodes({{.name = "n1", .labels = "zone: a, rack: r1"},
            {.name = "n2", .labels = "zone: b"}});
  AddPods({{.name = "a", .node = "n1", .labels = "app: web"}});
  const std::string rest =
      "maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: "
      "{matchLabels: {app: web}}";
  EXPECT_EQ(
      Feasible({.labels = "app: web",
                .spec = "topologySpreadConstraints: [{topologyKey: zone, " +
                        rest + "}, {topologyKey: rack, " + rest + "}]"}),
      "n1");
}

TEST_F(RulesTest, SpreadMergesMatchLabelKeys) {
  AddNodes({{.name = "n1"}, {.name = "n2"}});
  AddPods({{.name = "old", .node = "n1", .labels = "rev: '1'"},
           {.name = "new", .node = "n2", .labels = "rev: '2'"}});
  EXPECT_EQ(
      Feasible({.labels = "rev: '2'",
                .spec = "topologySpreadConstraints: [{maxSkew: 1, "
                        "whenUnsatisfiable: DoNotSchedule, "
                        "topologyKey: kubernetes.io/hostname, labelSelector: "
                        "{}, matchLabelKeys: [rev, no]}]"}),
      "n1");
}

TEST_F(RulesTest, InterPodScoresDivideBeforeTheyMultiply) {
  AddNodes({{.name = "n1"}, {.name = "n2"}, {.name = "n3"}});
  const auto prefers = [](int weight) {
    return absl::StrCat(
        "affinity: {podAffinity: "
        "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: ",
        weight,
        ", podAffinityTerm: {labelSelector: {}, topologyKey: ", kHostname,
        "}}]}}");
  };
  AddPods({{.name = "a", .node = "n2", .spec = prefers(29)},
           {.name = "b", .node = "n3", .spec = prefers(100)}});
  EXPECT_THAT(Scores({}, "InterPodAffinity"), ElementsAre(0, 2 * 28, 200));
}

TEST_F(RulesTest, ConfiguredDefaultConstraintsCanBeRequired) {
  AddNodes({{.name = "n1"}, {.name = "n2"}});
  AddPods({{.name = "a", .node = "n1", .labels = "app: web"}});
  profile_.default_constraints = {
      {.topology_key = HostnameKey(), .required = true}};
  EXPECT_EQ(Feasible({.labels = "app: web"}), "n1 n2");
  Add(Kind::kService, "metadata: {name: web}, spec: {selector: {app: web}}");
  EXPECT_EQ(Feasible({.labels = "app: web"}), "n2");
}

TEST_F(RulesTest, AClaimDecidesAsItGoesFromMissingToBound) {
  AddNodes({{.name = "n1", .labels = "zone: a"},
            {.name = "n2", .labels = "zone: b"}});
  const PodYaml pod{
      .spec =
          "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"};
  EXPECT_THAT(Reasons(pod, "n1"),
              HasSubstr("persistentvolumeclaim \"data\" not found"));
  Add(Kind::kPersistentVolumeClaim,
      "metadata: {name: data}, spec: {storageClassName: fast}");
  EXPECT_THAT(Reasons(pod, "n1"),
              HasSubstr("pod has unbound immediate PersistentVolumeClaims"));
  Add(Kind::kStorageClass,
      "metadata: {name: fast}, volumeBindingMode: WaitForFirstConsumer");
  EXPECT_EQ(Feasible(pod), "n1 n2");
  Add(Kind::kPersistentVolumeClaim,
      "metadata: {name: data}, spec: {volumeName: pv}");
  EXPECT_THAT(Reasons(pod, "n1"), HasSubstr("non-existent pv(s)"));
  Add(Kind::kPersistentVolume,
      "metadata: {name: pv}, spec: {nodeAffinity: {required: "
      "{nodeSelectorTerms: "
      "[{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}");
  EXPECT_EQ(Feasible(pod), "n2");
  EXPECT_EQ(Reasons(pod, "n1"),
            "[U] node(s) didn't match PersistentVolume's node affinity "
            "(volume pv of claim data needs zone=b, has zone=a)");
}

TEST_F(RulesTest, ExactRequestsSettleEqualTotals) {
  AddNodes({{.name = "one-big"}, {.name = "two-small"}});
  const auto asking = [](absl::string_view cpu) {
    return Requesting(absl::StrCat("memory: 1Ki, cpu: ", cpu));
  };
  AddPods({{.name = "a", .node = "one-big", .spec = asking("3m")},
           {.name = "b", .node = "two-small", .spec = asking("1m")},
           {.name = "c", .node = "two-small", .spec = asking("1m")}});
  const PodYaml pod{.spec = asking("1m")};
  ASSERT_EQ(Scores(pod, "NodeResourcesFit"), std::vector<int64_t>({99, 99}));
  EXPECT_EQ(Best(pod), "two-small");
  profile_.strategy = Profile::Strategy::kMostAllocated;
  EXPECT_EQ(Best(pod), "one-big");
}

TEST_F(RulesTest, AProfileNamesAnUnknownRule) {
  EXPECT_THAT(std::string(profile_.SelectFilters({"NodePort"}).message()),
              HasSubstr("\"NodePort\""));
  EXPECT_FALSE(profile_.SetWeight("NodePorts", 1).ok());
}

}  // namespace
}  // namespace lodestone
