// The rules of lodestone.scheduling/rules.

#include <gmock/gmock.h>

#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

std::string Scope(absl::string_view app, absl::string_view key) {
  return absl::StrCat("topologyKey: ", key,
                      ", labelSelector: {matchLabels: {app: ", app, "}}");
}

class AnnotationTest : public RulesTest {
 protected:
  AnnotationTest() {
    AddNodes({{.name = "n1",
               .labels = "rack: r1, driver: '535.104'",
               .status = "nodeInfo: {kubeletVersion: v1.33.4-eks-db838b0, "
                         "kernelVersion: 5.15.0-91}"},
              {.name = "n2",
               .labels = "rack: r1, driver: beta",
               .status =
                   "nodeInfo: {kubeletVersion: v1.9.11, kernelVersion: 5.4.0}"},
              {.name = "n3",
               .labels = "rack: r2",
               .status = "nodeInfo: {kubeletVersion: v1.34.0, "
                         "containerRuntimeVersion: 'containerd://2.0.1'}"},
              {.name = "n4"}});
    AddPods({{.name = "web-1", .node = "n1", .labels = "app: web"},
             {.name = "web-2", .node = "n2", .labels = "app: web"},
             {.name = "cache-1", .node = "n1", .labels = "app: cache"},
             {.name = "cache-2", .node = "n3", .labels = "app: cache"},
             {.name = "db", .ns = "data", .node = "n2", .labels = "app: db"}});
  }

  // A replica of web, created a minute ago.
  static PodYaml Web(const std::string& rules) {
    return {.labels = "app: web",
            .annotations = RulesAnnotation(rules),
            .metadata = "creationTimestamp: '2025-12-31T23:59:00Z'"};
  }
};

TEST_F(AnnotationTest, MaxPerDomainCountsThePodItselfIfItMatches) {
  EXPECT_EQ(Feasible(Web("maxPerDomain: [{maxPods: 3, " + Scope("web", "rack") +
                         "}]")),
            "n1 n2 n3 n4");
  const PodYaml two =
      Web("maxPerDomain: [{maxPods: 2, " + Scope("web", "rack") + "}]");
  EXPECT_EQ(Feasible(two), "n3 n4");
  EXPECT_THAT(
      Reasons(two, "n2"),
      HasSubstr("maxPerDomain[0]: default/web-1 matches app=web and runs in "
                "rack=r1, which has 2 of at most 2"));
  EXPECT_EQ(Feasible({.annotations = two.annotations}), "n1 n2 n3 n4");
}

TEST_F(AnnotationTest, AffinityTermsMayBeMetByDifferentPods) {
  const std::string cache = "{" + Scope("cache", "rack") + "}";
  EXPECT_EQ(Feasible(Web("podAffinity: [" + cache + ", {namespaces: [data], " +
                         Scope("db", "rack") + "}]")),
            "n1 n2");
  EXPECT_EQ(Feasible(Web("podAffinity: [" + cache + ", {" +
                         Scope("db", "rack") + "}]")),
            "");
  EXPECT_EQ(Feasible({.labels = "app: new",
                      .annotations = RulesAnnotation(
                          "podAffinity: [{" + Scope("new", "rack") + "}]")}),
            "n1 n2 n3");
}

TEST_F(AnnotationTest, VersionsCompareAsFarAsTheBoundGoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"field: kubeletVersion, operator: SemverEq, value: 1.33", "n1"},
      {"field: kubeletVersion, operator: SemverGt, value: 1.33", "n3"},
      {"field: kubeletVersion, operator: SemverGt, value: v1.33.3", "n1 n3"},
      {"field: kubeletVersion, operator: SemverLt, value: 1.10", "n2"},
      {"field: kubeletVersion, operator: SemverLe, value: 1.33", "n1 n2"},
      {"field: kernelVersion, operator: SemverGe, value: 5.15", "n1"},
      {"field: containerRuntimeVersion, operator: SemverGe, value: 2", "n3"},
      {"key: driver, operator: SemverEq, value: 535.104.0", "n1"},
      {"key: driver, operator: SemverLt, value: 600", "n1"},
  };
  for (const auto& [entry, feasible] : cases) {
    EXPECT_EQ(Feasible(Web("nodeVersions: [{" + entry + "}]")), feasible)
        << entry;
  }
}

TEST_F(AnnotationTest, StrictPreferencesWeighThePreferredTerms) {
  PodYaml pod{
      .spec =
          "affinity: {nodeAffinity: "
          "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, "
          "preference: {matchExpressions: [{key: driver, operator: "
          "Exists}]}}]}, "
          "podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "
          "[{weight: 1, "
          "podAffinityTerm: {" +
          Scope("cache", kHostname) + "}}]}}"};
  EXPECT_EQ(Preferred(pod), "n1 n2 n3 n4");
  pod.annotations = RulesAnnotation("strictPreferences: true");
  EXPECT_EQ(Preferred(pod), "n2");
  EXPECT_EQ(Feasible(pod), "n1 n2 n3 n4");
}

TEST_F(AnnotationTest, ARuleBecomesAPreferenceWhenItsTimeIsUp) {
  const PodYaml pod = Web("topologySpread: [{maxSkew: 1, relaxAfter: 90s, " +
                          Scope("web", "rack") + "}]");
  now_ += absl::Seconds(29);
  EXPECT_EQ(Feasible(pod), "n3");
  now_ += absl::Seconds(1);
  EXPECT_EQ(Feasible(pod), "n1 n2 n3 n4");
  EXPECT_EQ(Preferred(pod), "n3");
  AddNodes(
      {{.name = "n3", .labels = "rack: r2", .spec = "unschedulable: true"}});
  EXPECT_EQ(Preferred(pod), "n1 n2");
}

TEST_F(AnnotationTest, AMistakeNamesItsFieldAndIsNeverIgnored) {
  const std::string scope = Scope("web", "rack");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"maxPerDomian: []", "maxPerDomian"},
      {"maxPerDomain: [{" + scope + "}]", "maxPerDomain[0].maxPods"},
      {"maxPerDomain: [{maxPods: two, " + scope + "}]",
       "maxPerDomain[0].maxPods"},
      {"maxPerDomain: [{maxPods: 2, topologyKey: rack}]",
       "maxPerDomain[0].labelSelector"},
      {"podAffinity: [{labelSelector: {}}]", "podAffinity[0].topologyKey"},
      {"podAffinity: [{relaxAfter: soon, " + scope + "}]",
       "podAffinity[0].relaxAfter"},
      {"topologySpread: [{" + scope + "}]", "topologySpread[0].maxSkew"},
      {"nodeVersions: [{field: os, operator: SemverGt, value: 1}]",
       "nodeVersions[0].field"},
      {"nodeVersions: [{key: a, operator: Gt, value: 1}]",
       "nodeVersions[0].operator"},
      {"nodeVersions: [{key: a, operator: SemverGt, value: new}]",
       "nodeVersions[0].value"},
      {"nodeVersions: [", "lodestone.scheduling/rules"},
  };
  for (const auto& [rules, field] : cases) {
    EXPECT_EQ(Feasible(Web(rules)), "") << rules;
    EXPECT_THAT(Reasons(Web(rules), "n1"), HasSubstr(field));
  }
  EXPECT_THAT(Reasons({.annotations = "lodestone.scheduling/rule: '{}'"}, "n1"),
              HasSubstr("did you mean"));
}

}  // namespace
}  // namespace lodestone
