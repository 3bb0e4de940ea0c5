// Holds `simulate` to the own loop, on small random clusters with gangs, local
// volumes and nominations. LODESTONE_PROPERTY_SEEDS=N runs that many.

#include <glog/logging.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "insight/insight.h"
#include "scheduler/scheduler.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

// The node of each pod that was pending, which is empty if it got none, and the
// pods that were evicted.
struct Ending {
  std::map<std::string, std::string> nodes;
  std::set<std::string> victims;
};

class RandomCluster {
 public:
  explicit RandomCluster(int seed) : random_(seed), nodes_(3 + Below(5)) {
    Add(Kind::kStorageClass,
        "metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, "
        "volumeBindingMode: WaitForFirstConsumer");
    for (int i = 0; i < nodes_; ++i) AddNode(i);
    for (int i = 3 + Below(6); i > 0; --i) AddWorkload();
  }

  // It adds a node that takes no pod, which makes it place those that are
  // pending.
  Ending Simulated() const {
    Index index;
    for (const ObjectPtr& object : objects_) index.Upsert(object);
    const EngineOptions options = Options();
    View view(index, options);
    v1::SimulateRequest request;
    request.add_add_nodes()->mutable_metadata()->set_name("spare");
    (*request.mutable_add_nodes(0)
          ->mutable_status()
          ->mutable_allocatable())["pods"]
        .set_string("0");
    const v1::SimulateResponse response = Simulate(view, request).value();
    Ending ending;
    for (const auto& pod : response.pending())
      ending.nodes[pod.pod()] = pod.node_name();
    for (const auto& eviction : response.evictions()) {
      ending.victims.insert(eviction.pod());
      ending.nodes.erase(eviction.pod());
    }
    return ending;
  }

  Ending Scheduled() const {
    Engine engine(Options());
    Scheduler scheduler(engine);
    for (const ObjectPtr& object : objects_) engine.Upsert(object);
    engine.Upsert(MakeObject(Kind::kNode, "metadata: {name: spare}"));
    scheduler.Lead(/*fence=*/false);
    while (scheduler.Step()) {
    }
    Ending ending;
    engine.Transact([&](Transaction& transaction) {
      for (const ObjectPtr& object : objects_) {
        if (object->kind != Kind::kPod) continue;
        const Pod* now = transaction.index().FindPod(object->ns, object->name);
        if (!now) ending.victims.insert(object->FullName());
        if (now && static_cast<const Pod&>(*object).pending)
          ending.nodes[object->FullName()] = now->node_name.str();
      }
    });
    return ending;
  }

 private:
  int Below(int bound) { return static_cast<int>(random_() % bound); }
  EngineOptions Options() const {
    return {.scheduled_names = {"default-scheduler"},
            .clock = clock_.AsClock()};
  }
  void Add(Kind kind, const std::string& fields) {
    objects_.push_back(MakeObject(kind, fields));
  }

  void AddNode(int number) {
    const std::string name = absl::StrCat("n", number);
    objects_.push_back(MakeNode(
        {.name = name, .labels = absl::StrCat("rack: r", number % 2)}));
    for (int i = Below(3); i > 0; --i) {
      Add(Kind::kPersistentVolume,
          absl::StrCat(
              "metadata: {name: ", name, "-", i,
              "}, spec: {storageClassName: local, nodeAffinity: {required: "
              "{nodeSelectorTerms: [{matchExpressions: [{key: ",
              kHostname, ", operator: In, values: [", name, "]}]}]}}}"));
    }
    for (int i = Below(3); i > 0; --i) {
      PodYaml pod{.name = absl::StrCat("on-", name, "-", i),
                  .node = name,
                  .labels = absl::StrCat("app: a", Below(3))};
      pod.spec = absl::StrCat("priority: ", Below(3));
      absl::StrAppend(&pod.spec, ", ",
                      Requesting(absl::StrCat("cpu: ", 1 + Below(2))));
      if (Below(2) == 0) pod.spec += ", restartPolicy: Never";
      objects_.push_back(MakePod(pod));
    }
  }

  void AddWorkload() {
    const std::string app = absl::StrCat("app: a", Below(3));
    PodYaml pod{.labels = app, .spec = absl::StrCat("priority: ", Below(4))};
    absl::StrAppend(&pod.spec, ", ",
                    Requesting(absl::StrCat("cpu: ", 1 + Below(4))));
    const int rule = Below(8);
    if (rule == 0)
      absl::StrAppend(&pod.spec, ", ", RequiredAntiAffinity(app, kHostname));
    if (rule == 1)
      absl::StrAppend(
          &pod.spec, ", ",
          RequiredAffinity(absl::StrCat("app: a", Below(3)), "rack"));
    if (rule == 2) absl::StrAppend(&pod.spec, ", ", HardSpread(app, "rack"));
    const int size = 1 + Below(3);
    const bool is_gang = Below(3) == 0;
    if (is_gang)
      pod.annotations = RulesAnnotation(
          absl::StrCat("gang: {name: g", created_, ", minPods: ", size,
                       Below(2) == 0 ? ", topologyKey: rack}" : "}"));
    const bool has_volumes = Below(3) == 0;
    const bool is_nominated = Below(4) == 0;
    for (int i = 0; i < size; ++i) {
      PodYaml each = pod;
      each.name =
          absl::StrFormat("%s%02d", is_gang ? "member" : "lone", ++created_);
      each.metadata = absl::StrFormat(
          "creationTimestamp: '2020-01-01T00:00:%02dZ'", created_);
      if (is_nominated)
        each.status = absl::StrCat("nominatedNodeName: n", Below(nodes_));
      if (has_volumes) {
        Add(Kind::kPersistentVolumeClaim,
            absl::StrCat("metadata: {name: ", each.name,
                         ", uid: x}, spec: {storageClassName: local}"));
        absl::StrAppend(
            &each.spec,
            ", volumes: [{name: v, persistentVolumeClaim: {claimName: ",
            each.name, "}}]");
      }
      objects_.push_back(MakePod(each));
    }
  }

  std::mt19937 random_;
  const int nodes_;
  int created_ = 0;
  FakeClock clock_;
  std::vector<ObjectPtr> objects_;
};

TEST(PlanPropertyTest, SimulateNamesTheNodesAndVictimsOfTheOwnLoop) {
  const char* more = std::getenv("LODESTONE_PROPERTY_SEEDS");
  const int level = std::exchange(FLAGS_minloglevel, google::GLOG_ERROR);
  std::map<std::string, int> met;
  for (int seed = 1; seed <= (more ? std::stoi(more) : 500); ++seed) {
    const RandomCluster cluster(seed);
    const Ending simulated = cluster.Simulated();
    const Ending scheduled = cluster.Scheduled();
    EXPECT_EQ(simulated.nodes, scheduled.nodes) << "seed " << seed;
    EXPECT_EQ(simulated.victims, scheduled.victims) << "seed " << seed;
    met["victim"] += static_cast<int>(scheduled.victims.size());
    for (const auto& [pod, node] : scheduled.nodes)
      ++met[absl::StrCat(
          pod.starts_with("default/member") ? "member" : "lone pod",
          node.empty() ? " left" : " placed")];
  }
  FLAGS_minloglevel = level;
  for (const char* kind : {"victim", "member left", "member placed",
                           "lone pod left", "lone pod placed"})
    EXPECT_GT(met[kind], 0) << kind;
}

}  // namespace

}  // namespace lodestone
