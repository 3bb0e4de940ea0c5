#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "insight/insight.h"
#include "tests/support/questions.h"

namespace lodestone {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

std::string Cpus(int count) { return Requesting(absl::StrCat("cpu: ", count)); }

std::string Release(int replicas, const std::string& spec,
                    const std::string& annotations = "") {
  return absl::StrCat(
      "workloads: [{deployment: {metadata: {name: new}, spec: {replicas: ",
      replicas,
      ", selector: {matchLabels: {app: new}}, template: {metadata: {labels: "
      "{app: new}, annotations: {",
      annotations, "}}, spec: {", spec, "}}}}}]");
}

class CapacityTest : public QuestionTest {
 protected:
  // Nodes of four CPUs, called a0, a1, b0 and so on after their zones.
  void AddZones(const std::string& zones, int size) {
    for (const char zone : zones) {
      for (int i = 0; i < size; ++i)
        AddNode({.name = absl::StrCat(std::string(1, zone), i),
                 .labels =
                     absl::StrCat("pool: main, zone: ", std::string(1, zone))});
    }
  }
  void AddReplica(const std::string& name, const std::string& node,
                  const std::string& spec, const std::string& status = "") {
    AddPod({.name = name,
            .node = node,
            .labels = "app: web",
            .metadata = OwnedBy("web"),
            .spec = spec,
            .status = status});
  }
  void AddBudget(const std::string& name, const std::string& status,
                 const std::string& spec = "") {
    index_.Upsert(MakeObject(
        Kind::kPodDisruptionBudget,
        absl::StrCat("metadata: {namespace: default, name: ", name,
                     "}, spec: {selector: {matchLabels: {app: web}}, ", spec,
                     "}, status: {", status, "}")));
  }
  v1::SimulateResponse Simulated(const std::string& fields) {
    return Ask(&Simulate, "{" + fields + "}").value();
  }
};

TEST_F(CapacityTest, NoPodGoesToAFailedNodeWhateverItTolerates) {
  AddZones("ab", 1);
  AddReplica("web-0", "a0",
             "tolerations: [{operator: Exists, effect: NoSchedule}, {operator: "
             "Exists, effect: NoExecute, tolerationSeconds: 300}], " +
                 Cpus(3));
  AddPod({.name = "other", .node = "b0", .spec = Cpus(2)});
  const auto answer = Simulated("failures: [zone=a]");
  ASSERT_THAT(answer.evictions(), SizeIs(1));
  EXPECT_EQ(answer.evictions(0).cause(), "outage");
  EXPECT_EQ(answer.evictions(0).after_seconds(), 300);
  EXPECT_EQ(answer.evictions(0).new_node_name(), "");
  EXPECT_THAT(Simulated("taints: [{nodes: a0, change: "
                        "'node.kubernetes.io/unreachable:NoExecute'}]")
                  .notes(),
              Contains(HasSubstr("--fail")));
}

TEST_F(CapacityTest, AFailedZoneStillCountsInASpreadAndItsPodsInAntiAffinity) {
  AddZones("abc", 2);
  for (const char* node : {"a0", "b0", "c0"})
    AddReplica(node, node, HardSpread("app: web", "zone"));
  EXPECT_THAT(Simulated("failures: [zone=c]").evictions(0).why_not(),
              HasSubstr("topology spread"));
  EXPECT_EQ(Simulated("failures: [c0]").evictions(0).new_node_name(), "c1");
  for (const char* node : {"a0", "b0", "c0"})
    AddReplica(node, node, RequiredAntiAffinity("app: web", "zone"));
  EXPECT_THAT(Simulated("failures: [c0]").evictions(0).why_not(),
              HasSubstr("anti-affinity"));
}

TEST_F(CapacityTest, EachDomainFailsAloneAndNamesWhoSuffers) {
  AddZones("abc", 1);
  AddReplica("web-0", "a0", Cpus(4));
  AddReplica("web-1", "b0", Cpus(1));
  AddPod({.name = "bare", .node = "c0", .spec = Cpus(1)});
  AddPod({.name = "stuck",
          .node = "c0",
          .metadata = OwnedBy("stuck"),
          .spec = "tolerations: [{operator: Exists}]"});
  AddPod({.name = "daemon",
          .node = "c0",
          .metadata = OwnedBy("agent", "DaemonSet")});
  std::vector<std::string> lines;
  const auto answer = Simulated("failEach: zone");
  for (const auto& outage : answer.outages()) {
    lines.push_back(
        absl::StrCat(outage.domain(), outage.survivable() ? " ok" : " needed"));
    for (const auto& loss : outage.losses())
      absl::StrAppend(&lines.back(), ", ", loss.subject());
  }
  EXPECT_THAT(lines,
              ElementsAre("a needed, ReplicaSet default/web", "b ok",
                          "c ok, Pod default/bare, ReplicaSet default/stuck"));
  EXPECT_EQ(answer.outages(0).outcome(), "not survived");
  EXPECT_EQ(answer.outages(1).outcome(), "survived");
  EXPECT_EQ(answer.outages(2).outcome(), "loses pods");
  EXPECT_EQ(answer.verdict(), "fail");
  EXPECT_TRUE(absl::IsNotFound(Ask(&Simulate, "failEach: shelf").status()));
}

TEST_F(CapacityTest, AStatefulSetOnAFailedNodeIsNotJudged) {
  AddZones("ab", 1);
  AddPod(
      {.name = "db-0", .node = "a0", .metadata = OwnedBy("db", "StatefulSet")});
  EXPECT_THAT(Simulated("failures: [a0]").not_judged(),
              ElementsAre(HasSubstr("deleted by force")));
  const auto answer = Simulated("failEach: zone");
  EXPECT_EQ(answer.outages(0).outcome(), "not judged");
  EXPECT_EQ(answer.verdict(), "warn");
}

TEST_F(CapacityTest, TheVerdictWarnsOfALossAndFailsOnAPodWithoutANode) {
  AddZones("ab", 1);
  AddReplica("web-0", "a0", Cpus(3));
  EXPECT_EQ(Simulated("drains: [a0]").verdict(), "pass");
  AddBudget("web", "disruptionsAllowed: 0");
  const auto stuck = Simulated("drains: [a0]");
  EXPECT_EQ(stuck.verdict(), "warn");
  EXPECT_THAT(stuck.notes(), ElementsAre(HasSubstr("template is unknown")));
  AddPod({.name = "bare", .node = "b0", .spec = Cpus(1)});
  for (const char* loss : {"drains: [b0]", "failures: [b0]", "failEach: zone"})
    EXPECT_EQ(Simulated(loss).verdict(), "warn") << loss;
  EXPECT_EQ(Simulated("taints: [{nodes: b0, change: 'a:NoExecute'}]").verdict(),
            "pass");

  AddPod({.name = "huge", .spec = Cpus(5)});
  EXPECT_EQ(Simulated("copyNodes: [{nodes: a0, count: 1}]").verdict(), "pass");
  for (const std::string& request :
       {std::string("grow: a0"), Release(1, Cpus(4)),
        std::string("drains: [pool=main]")}) {
    const auto answer = Simulated(request);
    EXPECT_EQ(answer.verdict(), "fail") << request;
    EXPECT_EQ(answer.pods_without_node(), 1) << request;
  }
}

class CopiedNodeTest : public CapacityTest {
 protected:
  // The pod db-0 runs on a0, and mounts it.
  void AddVolume(const std::string& key, const std::string& value,
                 const std::string& source) {
    index_.Upsert(MakeObject(
        Kind::kPersistentVolume,
        absl::StrCat("metadata: {name: data}, spec: {", source,
                     ", nodeAffinity: {required: {nodeSelectorTerms: "
                     "[{matchExpressions: [{key: ",
                     key, ", operator: In, values: [", value, "]}]}]}}}")));
    index_.Upsert(
        MakeObject(Kind::kPersistentVolumeClaim,
                   "metadata: {name: data}, spec: {volumeName: data}"));
    AddReplica("db-0", "a0", kMount);
  }
  void AddDriver(const std::string& key) {
    index_.Upsert(MakeObject(
        Kind::kCsiNode, absl::StrCat("metadata: {name: a0}, spec: {drivers: "
                                     "[{name: disks, topologyKeys: [",
                                     key, "]}]}")));
  }

  static constexpr const char* kMount =
      "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  static constexpr const char* kCsi =
      "csi: {driver: disks, volumeHandle: data}";
  // Lodestone reads nothing of a `local` source.
  static constexpr const char* kLocal = "storageClassName: local";
};

TEST_F(CopiedNodeTest, TakesOverAVolumeOnlyIfItsLabelNamesAGroupOfNodes) {
  struct Case {
    const char* name;
    std::string key;
    // Of a0, b0 and b1.
    std::vector<std::string> values;
    const char* source;
    bool takes_over;
  };
  const std::vector<Case> cases = {
      {"the node's name",
       "topology.topolvm.io/node",
       {"a0", "b0", "b1"},
       kCsi,
       false},
      {"its name, though others share a value",
       "openebs.io/nodeid",
       {"a0", "b", "b"},
       kCsi,
       false},
      {"a driver's own id",
       "disks.example.com/id",
       {"x1", "x2", "x3"},
       kCsi,
       false},
      {"the only label of a local volume",
       "disk",
       {"x1", "x2", "x2"},
       kLocal,
       false},
      {"a zone of one node",
       "topology.kubernetes.io/zone",
       {"a", "b", "c"},
       kCsi,
       true},
      {"a driver's zone of one node",
       "topology.ebs.csi.aws.com/zone",
       {"a", "b", "c"},
       kCsi,
       true},
      {"a pool named as its node", "agentpool", {"a0", "b0", "b1"}, kCsi, true},
      {"a small group beside a larger",
       "example.com/san",
       {"x1", "x2", "x2"},
       kCsi,
       true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    for (int i = 0; const char* node : {"a0", "b0", "b1"})
      AddNode({.name = node, .labels = c.key + ": " + c.values[i++]});
    AddDriver(c.key);
    AddVolume(c.key, c.values[0], c.source);
    const auto copied =
        Simulated("copyNodes: [{nodes: a0, count: 1}], failures: [a0]");
    EXPECT_EQ(copied.evictions(0).new_node_name(),
              c.takes_over ? "a0-copy-1" : "");
    const auto grown = Simulated("grow: a0, failEach: kubernetes.io/hostname");
    EXPECT_EQ(grown.outages(0).survivable(), c.takes_over);
    EXPECT_EQ(grown.has_nodes_needed(), c.takes_over);
  }
}

TEST_F(CopiedNodeTest, KeepsTheLabelsThatPodsSelectItBy) {
  AddNode({.name = "a0", .labels = "disk: ssd, role: a0, host: a0"});
  for (const char* node : {"b0", "b1"})
    AddNode(
        {.name = node, .labels = absl::StrCat("role: worker, host: ", node)});
  const auto needed = [&](const std::string& selector) {
    return Simulated("grow: a0, " +
                     Release(2, "nodeSelector: {" + selector + "}, " + Cpus(4)))
        .nodes_needed();
  };
  EXPECT_EQ(needed("disk: ssd"), 1);
  EXPECT_EQ(needed("role: a0"), 1);
  EXPECT_EQ(needed("host: a0"), 0);
}

TEST_F(CopiedNodeTest, HasStorageOfItsOwnForNewVolumes) {
  AddNode({.name = "a0", .labels = "topology.topolvm.io/node: a0"});
  AddDriver("topology.topolvm.io/node");
  AddPod({.name = "full", .node = "a0", .spec = Cpus(4)});
  for (const auto& [kind, fields] : std::vector<std::pair<Kind, std::string>>{
           {Kind::kCsiDriver,
            "metadata: {name: disks}, spec: {storageCapacity: true}"},
           {Kind::kStorageClass,
            "metadata: {name: lvm}, provisioner: disks, volumeBindingMode: "
            "WaitForFirstConsumer"},
           {Kind::kCsiStorageCapacity,
            "metadata: {name: a0}, storageClassName: lvm, capacity: 10Gi, "
            "nodeTopology: {matchLabels: {topology.topolvm.io/node: a0}}"},
           {Kind::kPersistentVolumeClaim,
            "metadata: {name: data}, spec: {storageClassName: lvm, "
            "accessModes: [ReadWriteOnce], resources: {requests: {storage: "
            "8Gi}}}"}})
    index_.Upsert(MakeObject(kind, fields));
  AddPod({.name = "db-0", .spec = absl::StrCat(kMount, ", ", Cpus(1))});
  const auto answer = Simulated("grow: a0");
  EXPECT_EQ(answer.nodes_needed(), 1);
  EXPECT_EQ(answer.verdict(), "pass");
}

TEST_F(CapacityTest, ShrinkingSaysWhichNodesWereNotJudged) {
  AddZones("a", 2);
  AddReplica(
      "db-0", "a0",
      "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]");
  KindSet unlisted;
  unlisted[Kind::kPersistentVolumeClaim] = true;
  index_.SetUnlisted(unlisted);
  const auto answer = Simulated("shrink: a0");
  ASSERT_THAT(answer.kept_nodes(), SizeIs(1));
  EXPECT_THAT(answer.kept_nodes(0).why(),
              HasSubstr("not judged: What depends on persistentvolumeclaims"));
  EXPECT_THAT(answer.not_judged(), SizeIs(1));
  EXPECT_EQ(answer.verdict(), "warn");
}

TEST_F(CapacityTest, GrowingAddsInEveryZoneThatASpreadNeedsAndCountsDaemons) {
  AddZones("abc", 1);
  for (const char* node : {"a0", "b0", "c0"})
    AddPod({.name = absl::StrCat("agent-", node),
            .node = node,
            .metadata = OwnedBy("agent", "DaemonSet"),
            .spec = Cpus(1)});
  const auto answer =
      Simulated("grow: pool=main, topologyKeys: [zone], " +
                Release(27, HardSpread("app: new", "zone") + ", " + Cpus(1)));
  EXPECT_EQ(answer.nodes_needed(), 6);
  EXPECT_EQ(answer.nodes_needed_at_least(), 6);
  EXPECT_EQ(answer.results(0).placed_count(), 27);
  std::vector<std::string> added;
  for (const auto& nodes : answer.new_nodes())
    added.push_back(absl::StrCat(nodes.count(), " in ", nodes.domains(0)));
  EXPECT_THAT(added, ElementsAre("2 in a", "2 in b", "2 in c"));
}

TEST_F(CapacityTest, GrowingIsForPendingPodsTooAndSaysWhenNothingHelps) {
  AddZones("a", 1);
  EXPECT_EQ(Simulated("grow: a0").nodes_needed(), 0);
  AddPod({.name = "huge", .spec = Cpus(5)});
  AddPod({.name = "gated",
          .spec = "schedulingGates: [{name: queue}], " + Cpus(4)});
  EXPECT_FALSE(Simulated("grow: a0").has_nodes_needed());
  for (const char* name : {"p0", "p1", "p2"})
    AddPod({.name = name, .spec = Cpus(3)});
  const auto answer = Simulated("grow: a0");
  EXPECT_EQ(answer.nodes_needed(), 2);
  ASSERT_THAT(answer.pending(), SizeIs(4));
  EXPECT_THAT(answer.pending(0).why_not(), HasSubstr("Insufficient cpu"));
  EXPECT_THAT(Simulated("copyNodes: [{nodes: a0, count: 1}]").pending(),
              SizeIs(4));
}

TEST_F(CapacityTest, GrowingPrefersLargeNodesAndGivesAGangOneDomain) {
  AddZones("a", 1);
  AddNode({.name = "big",
           .labels = "pool: main, zone: b",
           .allocatable = "cpu: 8, memory: 8Gi, pods: 110"});
  EXPECT_EQ(Simulated("grow: pool=main, " + Release(7, Cpus(4))).nodes_needed(),
            2);
  options_.scheduled_names = {"default-scheduler"};
  const auto answer = Simulated(
      "grow: a0, " +
      Release(
          4, Cpus(4),
          RulesAnnotation("gang: {name: g, minPods: 4, topologyKey: zone}")));
  EXPECT_EQ(answer.nodes_needed(), 3);
  EXPECT_EQ(answer.results(0).placed_count(), 4);
}

TEST_F(CapacityTest, NewNodesReplaceDrainedAndFailedOnes) {
  AddZones("ab", 1);
  AddReplica("web-0", "a0", Cpus(4));
  AddReplica("web-1", "b0", Cpus(4));
  EXPECT_EQ(Simulated("grow: pool=main, drains: [pool=main]").nodes_needed(),
            2);
  EXPECT_EQ(Simulated("grow: a0, failures: [a0]").nodes_needed(), 1);
  EXPECT_EQ(
      Simulated("grow: pool=main, failures: [zone=a]").new_nodes(0).like(),
      "b0");
}

TEST_F(CapacityTest, TheFewestNodesThatSurviveAnyZoneAreFoundFromBothSides) {
  AddZones("abc", 2);
  for (const char* node : {"a0", "a1", "b0", "b1", "c0", "c1"})
    AddReplica(node, node, Cpus(4));
  EXPECT_EQ(Simulated("grow: pool=main, failEach: zone").nodes_needed(), 3);
  AddZones("abc", 5);
  EXPECT_THAT(Simulated("shrink: pool=main").removable_nodes(), SizeIs(9));
  const auto answer = Simulated("shrink: pool=main, failEach: zone");
  EXPECT_THAT(answer.removable_nodes(), SizeIs(6));
  EXPECT_EQ(answer.removable_at_most(), 6);
  for (const auto& outage : answer.outages()) EXPECT_EQ(outage.node_count(), 3);
}

TEST_F(CapacityTest, ShrinkingKeepsTheNodesOfPodsThatMayNotGo) {
  AddZones("a", 6);
  AddNode({.name = "a0",
           .labels = "pool: main",
           .annotations =
               "cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'"});
  AddPod({.name = "bare", .node = "a1"});
  AddPod({.name = "cache",
          .node = "a2",
          .metadata = OwnedBy("cache"),
          .spec = "volumes: [{name: tmp, emptyDir: {}}]"});
  AddReplica("web-0", "a3", "");
  AddBudget("web", "disruptionsAllowed: 0");
  AddPod({.name = "api", .node = "a4", .metadata = OwnedBy("api")});
  const auto answer = Simulated("shrink: pool=main");
  EXPECT_THAT(answer.removable_nodes(), UnorderedElementsAre("a4", "a5"));
  EXPECT_THAT(answer.kept_nodes(), SizeIs(4));
}

TEST_F(CapacityTest, ShrinkingPreemptsNobodyAndTakesNoPodsNeighbour) {
  AddZones("ab", 1);
  AddReplica("web-0", "a0", "priority: 9, " + Cpus(2));
  AddPod({.name = "low", .node = "b0", .spec = Cpus(1)});
  AddPod({.name = "lower", .node = "b0", .spec = Cpus(2)});
  EXPECT_THAT(Simulated("shrink: a0").removable_nodes(), IsEmpty());
  AddZones("a", 2);
  AddPod({.name = "lower",
          .node = "a1",
          .spec = RequiredAffinity("app: web", "zone") + ", " + Cpus(4)});
  EXPECT_THAT(Simulated("shrink: a0").removable_nodes(), IsEmpty());
}

TEST_F(CapacityTest, BudgetsAreJudgedAsTheEvictionApiDoes) {
  AddZones("a", 2);
  const auto obstacles = [&] {
    return Simulated("drains: [a0]").drain_obstacles();
  };
  AddReplica("web-0", "a0", Cpus(2));
  AddReplica("web-1", "a0", Cpus(2));
  AddBudget("one", "disruptionsAllowed: 1");
  EXPECT_THAT(obstacles(), IsEmpty());
  AddPod({.name = "full", .node = "a1", .spec = Cpus(4)});
  EXPECT_THAT(
      obstacles(),
      ElementsAre(HasSubstr("can spare 1 pod, but 2 would not come back")));

  for (const char* name : {"web-0", "web-1"})
    AddReplica(name, "a0", "",
               "phase: Running, conditions: [{type: Ready, status: 'False'}]");
  AddBudget("one", "currentHealthy: 0, desiredHealthy: 1");
  EXPECT_THAT(obstacles(), ElementsAre(HasSubstr("allows no disruption")));
  AddBudget("one", "currentHealthy: 1, desiredHealthy: 1");
  EXPECT_THAT(obstacles(), IsEmpty());
  AddBudget("one", "currentHealthy: 0, desiredHealthy: 1",
            "unhealthyPodEvictionPolicy: AlwaysAllow");
  EXPECT_THAT(obstacles(), IsEmpty());
  EXPECT_THAT(Simulated("drains: [a0]").budgets(), IsEmpty());

  AddBudget("two", "disruptionsAllowed: 9");
  EXPECT_THAT(obstacles(), ElementsAre(HasSubstr("select the same pod")));
  for (const char* name : {"web-0", "web-1"})
    AddReplica(name, "a0", "", "phase: Pending");
  EXPECT_THAT(obstacles(), IsEmpty());
}

}  // namespace
}  // namespace lodestone
