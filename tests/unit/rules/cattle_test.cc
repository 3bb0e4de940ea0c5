#include <gmock/gmock.h>

#include "tests/unit/rules/cluster.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

std::string Affinity(absl::string_view name, absl::string_view value) {
  return absl::StrCat("io.rancher.scheduler.affinity/", name, ": '", value,
                      "'");
}

std::string OwnedBy(absl::string_view kind, absl::string_view name) {
  return absl::StrCat("ownerReferences: [{controller: true, kind: ", kind,
                      ", name: ", name, "}]");
}

struct Case {
  std::string name;
  std::string annotations;
  std::string feasible;
  // Empty if the same as `feasible`.
  std::string preferred;
};

class CattleTest : public RulesTest {
 protected:
  CattleTest() {
    AddNodes({{.name = "n1",
               .labels = "disk: SSD, topology.kubernetes.io/zone: a, "
                         "topology.kubernetes.io/region: eu",
               .spec = "providerID: 'aws:///eu/i-1'",
               .status = "nodeInfo: {kernelVersion: 5.15.0-91-generic, "
                         "containerRuntimeVersion: 'docker://19.03.5'}"},
              {.name = "n2",
               .labels = "disk: hdd, failure-domain.beta.kubernetes.io/zone: "
                         "b, io.rancher.host.provider: own",
               .spec = "providerID: 'aws:///eu/i-2'",
               .status = "nodeInfo: {kernelVersion: 6.1.0, "
                         "containerRuntimeVersion: 'containerd://19.03.5'}"},
              {.name = "n3"}});
    AddPods({{.name = "web-abc-1",
              .ns = "shop",
              .node = "n1",
              .labels = "tier: Front, pod-template-hash: abc",
              .metadata = OwnedBy("ReplicaSet", "web-abc")},
             {.name = "db-0",
              .ns = "shop",
              .node = "n2",
              .labels = "tier: back",
              .metadata = OwnedBy("StatefulSet", "db")},
             {.name = "db-1",
              .ns = "shop",
              .node = "n2",
              .labels = "tier: back",
              .metadata = OwnedBy("StatefulSet", "db")},
             {.name = "db-0",
              .ns = "blog",
              .node = "n1",
              .labels = "tier: back",
              .annotations = "io.rancher.stack_service.name: store",
              .metadata = OwnedBy("StatefulSet", "db")}});
  }

  // For a new replica of shop/web.
  void Check(const std::vector<Case>& cases) {
    for (const Case& c : cases) {
      const PodYaml pod{.ns = "shop",
                        .annotations = c.annotations,
                        .metadata = OwnedBy("Job", "web")};
      EXPECT_EQ(Feasible(pod), c.feasible) << c.name;
      EXPECT_EQ(Preferred(pod), c.preferred.empty() ? c.feasible : c.preferred)
          << c.name;
    }
  }
};

TEST_F(CattleTest, EachOfTheTwelveKeys) {
  const std::vector<std::pair<std::string, std::string>> only_on_n1 = {
      {"host_label", "disk=ssd"},
      {"container_label", "tier=front"},
      {"container", "web-abc-1"}};
  for (const auto& [field, item] : only_on_n1) {
    Check(
        {{field + " must", Affinity(field, item), "n1"},
         {field + " must not", Affinity(field + "_ne", item), "n2 n3"},
         {field + " should", Affinity(field + "_soft", item), "n1 n2 n3", "n1"},
         {field + " should not", Affinity(field + "_soft_ne", item), "n1 n2 n3",
          "n2 n3"}});
  }
}

TEST_F(CattleTest, ItemsAreRulesOfTheirOwn) {
  Check({
      {"different pods may meet them",
       Affinity("container_label", "tier=front,tier=back"), "n1"},
      {"all must hold", Affinity("host_label", "disk=ssd,disk=hdd"), ""},
      {"two values are excluded, and no label is admitted",
       Affinity("host_label_ne", "disk=ssd,disk=hdd"), "n3"},
      {"pods of any namespace count", Affinity("container_label", "tier=back"),
       "n1 n2"},
      {"a name is of any namespace", Affinity("container", "db-0"), "n1 n2"},
      {"a namespace narrows a name", Affinity("container", "blog/db-0"), "n1"},
      {"letter case is ignored",
       Affinity("container_label", "TIER=FRONT") + ", " +
           Affinity("container", "Blog/DB-0") + ", " +
           Affinity("host_label", "Disk=sSd"),
       "n1"},
      {"spaces are trimmed",
       Affinity("host_label_ne", " disk = ssd , disk=hdd "), "n3"},
      {"a bare key means that the label exists", Affinity("host_label", "disk"),
       "n1 n2"},
      {"also on pods", Affinity("container_label_ne", "tier"), "n3"},
  });
}

TEST_F(CattleTest, SoftRulesCountUnmetItemsAndNothingElse) {
  const std::string all = "n1 n2 n3";
  Check({
      {"fewest unmet win", Affinity("host_label_soft", "disk,disk=hdd,gpu"),
       all, "n2"},
      {"no order or weight",
       Affinity("host_label_soft", "disk=ssd") + ", " +
           Affinity("container_soft", "db-1"),
       all, "n1 n2"},
      {"one pod counts like two", Affinity("container_label_soft", "tier=back"),
       all, "n1 n2"},
      {"also against a node",
       Affinity("container_label_soft_ne", "tier=back") + ", " +
           Affinity("host_label", "disk"),
       "n1 n2"},
      {"none met is still placed", Affinity("host_label_soft", "gpu"), all},
      {"required rules come first",
       Affinity("host_label_soft", "disk=ssd") + ", " +
           Affinity("host_label_ne", "disk=ssd"),
       "n2 n3"},
  });
}

TEST_F(CattleTest, PodsHaveImpliedLabelsAndMacrosNameTheirOwn) {
  const auto service = [](absl::string_view name) {
    return Affinity("container_label",
                    absl::StrCat("io.rancher.stack_service.name=", name));
  };
  Check({
      {"the stack is the namespace",
       Affinity("container_label", "io.rancher.stack.name=blog"), "n1"},
      {"the service is the owner", service("shop/db"), "n2"},
      {"a ReplicaSet loses its hash", service("shop/web"), "n1"},
      {"the annotation names it", service("blog/store"), "n1"},
      {"and hides the owner", service("blog/db"), ""},
      {"a bare service is of the own namespace", service("db"), "n2"},
      {"and of no other", service("store"), ""},
      {"macros", service("${stack_name}/${service_name}"), "n1"},
      {"macros as compose escapes them",
       service("$${stack_name}/$${service_name}"), "n1"},
  });
}

TEST_F(CattleTest, NodesHaveImpliedLabelsUnlessSet) {
  const auto host = [](absl::string_view item) {
    return Affinity("host_label", absl::StrCat("io.rancher.host.", item));
  };
  Check({
      {"kernel", host("linux_kernel_version=5.15"), "n1"},
      {"Docker only", host("docker_version=19.03"), "n1"},
      {"provider, unless set", host("provider=aws"), "n1"},
      {"as set", host("provider=own"), "n2"},
      {"region", host("region=eu"), "n1"},
      {"zone", host("zone=a"), "n1"},
      {"zone from the old label", host("zone=b"), "n2"},
  });
}

TEST_F(CattleTest, AntiAffinityIsNotSymmetric) {
  AddPods({{.name = "loner",
            .node = "n3",
            .annotations = Affinity("container_label_ne", "app=web")}});
  EXPECT_EQ(Feasible({.labels = "app: web"}), "n1 n2 n3");
}

TEST_F(CattleTest, AffinityToTheOwnServiceBlocksTheFirstReplica) {
  EXPECT_EQ(Feasible({.annotations = Affinity(
                          "container_label",
                          "io.rancher.stack_service.name=${service_name}"),
                      .metadata = OwnedBy("Job", "new")}),
            "");
}

TEST_F(CattleTest, AGlobalServiceIsADaemonSetWithOnlyItsRequiredHostRules) {
  const std::string annotations = absl::StrCat(
      "io.rancher.scheduler.global: 'true', ", Affinity("host_label", "disk"),
      ", ", Affinity("host_label_soft", "disk=ssd"), ", ",
      Affinity("container_label_ne", "tier"));
  EXPECT_EQ(Preferred({.annotations = annotations,
                       .metadata = OwnedBy("DaemonSet", "agent")}),
            "n1 n2");
  EXPECT_EQ(Feasible({.annotations = annotations}), "");
  EXPECT_THAT(Reasons({.annotations = annotations}, "n1"),
              HasSubstr("lodestone convert"));
  EXPECT_EQ(Feasible({.annotations = "io.rancher.scheduler.global: 'false'"}),
            "n1 n2 n3");
}

TEST_F(CattleTest, RequireAnyAdmitsPodsWithOneListedLabel) {
  AddNodes(
      {{.name = "n3",
        .annotations = "io.rancher.scheduler.require_any: 'team=ml, gpu'"}});
  EXPECT_EQ(Feasible({.labels = "team: web"}), "n1 n2");
  for (const PodYaml& pod : std::vector<PodYaml>{
           {.labels = "Team: ML"},
           {.labels = "gpu: any"},
           {.metadata = OwnedBy("DaemonSet", "agent")},
           {.annotations = "kubernetes.io/config.mirror: x"}}) {
    EXPECT_EQ(Feasible(pod), "n1 n2 n3")
        << pod.labels << pod.metadata << pod.annotations;
  }
}

TEST_F(CattleTest, HostPortsClashUnlessOnDifferentAddresses) {
  const auto port = [](absl::string_view ip) {
    return absl::StrCat("containers: [{ports: [{hostPort: 80, hostIP: '", ip,
                        "'}]}]");
  };
  AddPods({{.name = "proxy", .node = "n3", .spec = port("192.0.2.1")}});
  EXPECT_EQ(Feasible({.spec = port("")}), "n1 n2");
  EXPECT_EQ(Feasible({.spec = port("192.0.2.2")}), "n1 n2 n3");
}

TEST_F(CattleTest, AMistakeIsQuotedAndNeverIgnored) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Affinity("host_label_not", "a=b"), "\"host_label_not\""},
      {Affinity("host_label_ne_soft", "a=b"), "\"host_label_ne_soft\""},
      {Affinity("host_label_soft", "a=b,=c"), "\"=c\""},
      {Affinity("host_label", "a=b=c"), "\"a=b=c\""},
      {Affinity("host_label", "a!=b"), "\"a!=b\""},
      {Affinity("host_label", ""), "\"\""},
      {Affinity("container", "a/b/c"), "\"a/b/c\""},
      {Affinity("container_ne", "a=b"), "\"a=b\""},
      {Affinity("container_label_ne", "a=${stack}"), "\"a=${stack}\""},
      {Affinity("container_label_ne", "a=${service_name}"), "neither an owner"},
  };
  for (const auto& [annotations, quoted] : cases) {
    EXPECT_EQ(Feasible({.annotations = annotations}), "") << annotations;
    EXPECT_THAT(Reasons({.annotations = annotations}, "n1"), HasSubstr(quoted));
  }
}

}  // namespace
}  // namespace lodestone
