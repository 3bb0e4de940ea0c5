// Holds plans of moves, and the searches for nodes to add or remove, against
// the scanning reference and exhaustive search, on small random clusters.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "codec/decode.h"
#include "glog/logging.h"
#include "insight/insight.h"
#include "kube/convert.h"
#include "tests/support/questions.h"
#include "tests/support/reference/reference.h"

namespace lodestone {
namespace {

// A cluster, both as messages and in an index.
class Drifted {
 public:
  explicit Drifted(int seed) : random_(seed) {}

  int Below(int bound) { return static_cast<int>(random_() % bound); }
  const reference::Cluster& cluster() const { return cluster_; }

  void AddNode(const std::string& labels, int cpus) {
    const std::string name = absl::StrCat("n", cluster_.nodes.size());
    k8s::Node& node = cluster_.nodes[name];
    CHECK(DecodeText(
              absl::StrCat("{metadata: {name: ", name, ", labels: {all: x, ",
                           kHostname, ": ", name, ", ", labels,
                           "}}, status: {allocatable: {pods: 99, cpu: ", cpus,
                           "}}}"),
              node)
              .ok());
    index_.Upsert(ToNode(node));
  }

  // It is pending if `node` is negative.
  void AddPod(const std::string& app, int node, const std::string& spec,
              const std::string& rules = "") {
    const std::string name = absl::StrCat(app, "-", cluster_.pods.size());
    k8s::Pod& pod = cluster_.pods["default/" + name];
    CHECK(DecodeText(
              absl::StrCat(
                  "{metadata: {namespace: default, creationTimestamp: "
                  "'2020-01-01T00:00:00Z', name: ",
                  name, ", uid: ", name, ", labels: {app: ", app, "}, ",
                  OwnedBy(app), ", annotations: {",
                  rules.empty() ? "" : RulesAnnotation(rules), "}}, spec: {",
                  node < 0 ? "" : absl::StrCat("nodeName: n", node, ", "), spec,
                  "}}"),
              pod)
              .ok());
    index_.Upsert(ToPod(pod));
  }

  v1::RebalanceResponse Plan() {
    View view(index_, options_);
    return Rebalance(view, {}).value();
  }

  v1::SimulateResponse Simulated(const v1::SimulateRequest& request) {
    View view(index_, options_);
    return Simulate(view, request).value();
  }

  void Move(const std::string& name, const std::string& node) {
    cluster_.pods[name].mutable_spec()->set_nodename(node);
    index_.Upsert(ToPod(cluster_.pods[name]));
  }

  // By the reference, for the pod as it is, or else for a new one like it.
  reference::Verdict Judge(const std::string& name, const std::string& node,
                           bool is_new) const {
    reference::Cluster without = cluster_;
    k8s::Pod pod = without.pods.extract(name).mapped();
    pod.mutable_spec()->clear_nodename();
    if (is_new) pod.mutable_metadata()->clear_creationtimestamp();
    return reference::Judge(without, {}, pod, {node}, absl::Now()).at(node);
  }

  // Each pod's broken rules, and the sum of all shortfalls.
  std::pair<std::map<std::string, std::set<std::string>>, int64_t> Measure()
      const {
    std::map<std::string, std::set<std::string>> broken;
    int64_t shortfall = 0;
    for (const auto& [name, pod] : cluster_.pods) {
      const reference::Verdict verdict =
          Judge(name, pod.spec().nodename(), /*is_new=*/false);
      shortfall += verdict.shortfall;
      for (const reference::Reason& reason : verdict.reasons) {
        if (reason.rule != "NodeResourcesFit") broken[name].insert(reason.rule);
      }
    }
    return {broken, shortfall};
  }

 private:
  std::mt19937 random_;
  reference::Cluster cluster_;
  Index index_;
  const EngineOptions options_;
};

// A spec and a rules annotation, for the pods of `app`.
std::pair<std::string, std::string> RandomRules(Drifted& world,
                                                const std::string& app) {
  const std::string labels = absl::StrCat(
      "app: ", world.Below(3) > 0 ? app : absl::StrCat("app", world.Below(3)));
  const std::string key(std::array<absl::string_view, 3>{
      kHostname, "rack", "zone"}[world.Below(3)]);
  const std::string term = absl::StrCat(
      "topologyKey: ", key, ", labelSelector: {matchLabels: {", labels, "}}");
  const std::string relax = world.Below(2) == 0 ? ", relaxAfter: 1m" : "";
  switch (world.Below(8)) {
    case 0:
      return {"nodeSelector: {disk: ssd}", ""};
    case 1:
      return {RequiredAffinity(labels, key), ""};
    case 2:
      return {RequiredAntiAffinity(labels, key), ""};
    case 3:
      return {HardSpread(labels, key), ""};
    case 4:
      return {"",
              absl::StrCat("maxPerDomain: [{maxPods: 2, ", term, relax, "}]")};
    case 5:
      return {"", absl::StrCat("topologySpread: [{maxSkew: 1, ", term, relax,
                               "}]")};
    case 6:
      return {"", absl::StrCat("podAffinity: [{", term, relax, "}]")};
    default:
      return {absl::StrCat("affinity: {podAntiAffinity: "
                           "{preferredDuringSchedulingIgnoredDuringExecution: "
                           "[{weight: 5, podAffinityTerm: {",
                           term, "}}]}}"),
              "strictPreferences: true"};
  }
}

void Drift(Drifted& world) {
  const int nodes = 3 + world.Below(5);
  for (int i = 0; i < nodes; ++i) {
    const int rack = world.Below(5);
    world.AddNode(
        absl::StrCat(
            "rack: r", rack,
            world.Below(9) > 0 ? absl::StrCat(", zone: z", rack / 2) : "",
            world.Below(2) == 0 ? ", disk: ssd" : ""),
        3 + world.Below(6));
  }
  for (int app = 0; app < 3; ++app) {
    const std::string name = absl::StrCat("app", app);
    const auto [spec, rules] = RandomRules(world, name);
    for (int i = 2 + world.Below(4); i > 0; --i)
      world.AddPod(name, world.Below(1 + world.Below(nodes)),
                   absl::StrCat(Requesting("cpu: 1"), ", ", spec), rules);
  }
}

TEST(MovesProperty, EachMoveIsValidAndLowersTheMeasureAndASecondPlanIsEmpty) {
  int moves = 0;
  for (int seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    Drifted world(seed);
    Drift(world);
    const v1::RebalanceResponse plan = world.Plan();
    auto before = world.Measure();
    for (const auto& move : plan.moves()) {
      ++moves;
      ASSERT_EQ(world.cluster().pods.at(move.pod()).spec().nodename(),
                move.from());
      ASSERT_TRUE(
          world.Judge(move.pod(), move.to(), /*is_new=*/true).reasons.empty())
          << move.pod();
      world.Move(move.pod(), move.to());
      auto after = world.Measure();
      ASSERT_LT(std::pair(after.first.size(), after.second),
                std::pair(before.first.size(), before.second))
          << move.pod();
      for (const auto& [pod, rules] : after.first)
        ASSERT_TRUE(before.first.contains(pod) &&
                    std::ranges::includes(before.first[pod], rules))
            << move.pod() << " harms " << pod;
      before = std::move(after);
    }
    ASSERT_EQ(world.Plan().moves_size(), 0);
    size_t unmended = 0;
    for (const auto& each : plan.unmended()) unmended += each.pods_size();
    ASSERT_EQ(unmended, before.first.size());
  }
  EXPECT_GT(moves, 1000);
}

// Each domain must end up between some floor and that plus the skew.
int FewestMoves(const std::vector<int>& counts, int max_skew) {
  const int total = std::accumulate(counts.begin(), counts.end(), 0);
  const int domains = static_cast<int>(counts.size());
  int fewest = total;
  for (int floor = 0; floor * domains <= total; ++floor) {
    if ((floor + max_skew) * domains < total) continue;
    int over = 0;
    int under = 0;
    for (const int count : counts) {
      over += std::max(count - floor - max_skew, 0);
      under += std::max(floor - count, 0);
    }
    fewest = std::min(fewest, std::max(over, under));
  }
  return fewest;
}

TEST(MovesProperty, OneSpreadConstraintTakesTheFewestMoves) {
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Drifted world(seed);
    std::vector<int> counts(2 + world.Below(4));
    const int max_skew = 1 + world.Below(3);
    const std::string spec =
        absl::StrCat("topologySpreadConstraints: [{maxSkew: ", max_skew,
                     ", topologyKey: zone, whenUnsatisfiable: DoNotSchedule, "
                     "labelSelector: {matchLabels: {app: web}}}]");
    for (int zone = 0; zone < std::ssize(counts); ++zone) {
      for (int i = 0; i < 2; ++i)
        world.AddNode(absl::StrCat("zone: z", zone), 4 + world.Below(60));
      counts[zone] = world.Below(12);
      for (int i = 0; i < counts[zone]; ++i)
        world.AddPod("web", 2 * zone + world.Below(2), spec);
    }
    const v1::RebalanceResponse plan = world.Plan();
    ASSERT_EQ(plan.moves_size(), FewestMoves(counts, max_skew));
    ASSERT_EQ(plan.unmended_size(), 0);
  }
}

// Nodes of two sizes in up to three zones, with pods that keep their rules. The
// rest are pending.
void Fill(Drifted& world, int pending) {
  const int nodes = 3 + world.Below(4);
  for (int i = 0; i < nodes; ++i)
    world.AddNode(absl::StrCat("zone: z", world.Below(3)),
                  world.Below(2) == 0 ? 4 : 8);
  for (int app = 0; app < 3; ++app) {
    const std::string name = absl::StrCat("app", app);
    const std::array<std::string, 4> rules = {
        "", "", RequiredAntiAffinity("app: " + name, kHostname),
        HardSpread("app: " + name, "zone")};
    const std::string spec =
        absl::StrCat(Requesting(absl::StrCat("cpu: ", 1 + world.Below(3))),
                     ", ", rules[world.Below(4)]);
    for (int i = 1 + world.Below(3) + pending; i > 0; --i) {
      const std::string pod =
          absl::StrCat("default/", name, "-", world.cluster().pods.size());
      const std::string node = absl::StrCat("n", world.Below(nodes));
      world.AddPod(name, -1, spec);
      for (int tries = 0; tries < (pending > 0 ? 1 : nodes); ++tries) {
        const std::string next =
            absl::StrCat("n", (std::stoi(node.substr(1)) + tries) % nodes);
        if (!world.Judge(pod, next, /*is_new=*/true).reasons.empty()) continue;
        world.Move(pod, next);
        break;
      }
    }
  }
}

int CountLeftOver(const v1::SimulateResponse& answer) {
  return static_cast<int>(
      std::ranges::count(answer.pending(), "",
                         &v1::SimulateResponse::PendingPod::node_name) +
      std::ranges::count(answer.evictions(), "",
                         &v1::SimulateResponse::Eviction::new_node_name));
}

// Whether some `count` copies, of the nodes from `first` on, leave no more than
// `left` pods over.
bool SomeCopiesDo(Drifted& world, const v1::SimulateRequest& request,
                  size_t first, int count, int left) {
  if (count == 0) return CountLeftOver(world.Simulated(request)) <= left;
  for (size_t node = first; node < world.cluster().nodes.size(); ++node) {
    v1::SimulateRequest more = request;
    more.add_copy_nodes()->set_nodes(absl::StrCat("n", node));
    more.mutable_copy_nodes()->rbegin()->set_count(1);
    if (SomeCopiesDo(world, more, node, count - 1, left)) return true;
  }
  return false;
}

// Compares --grow with exhaustive search, on the worlds and requests that
// `prepare` makes.
void CompareGrowth(absl::string_view shape,
                   absl::FunctionRef<v1::SimulateRequest(Drifted&)> prepare) {
  int cases = 0;
  int best = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Drifted world(seed);
    const v1::SimulateRequest what_if = prepare(world);
    v1::SimulateRequest request = what_if;
    request.set_grow("all=x");
    const v1::SimulateResponse answer = world.Simulated(request);
    if (answer.nodes_needed() == 0) continue;
    v1::SimulateRequest check = what_if;
    for (const auto& added : answer.new_nodes()) {
      check.add_copy_nodes()->set_nodes(added.like());
      check.mutable_copy_nodes()->rbegin()->set_count(added.count());
    }
    ASSERT_EQ(CountLeftOver(answer), 0);
    int least = 1;
    while (least < answer.nodes_needed() &&
           !SomeCopiesDo(world, what_if, 0, least, 0))
      ++least;
    ASSERT_LE(answer.nodes_needed_at_least(), least);
    ASSERT_EQ(CountLeftOver(world.Simulated(check)), 0);
    ++cases;
    if (least == answer.nodes_needed()) ++best;
  }
  std::cout << "--grow, " << shape << ", equals exhaustive search in " << best
            << " of " << cases << " cases\n";
  EXPECT_GT(cases, 100);
  EXPECT_GT(best, cases * 8 / 10);
}

TEST(CapacityProperty, GrowingIsEnoughAndUsuallyTheLeast) {
  CompareGrowth("for pending pods", [](Drifted& world) {
    Fill(world, /*pending=*/3);
    return v1::SimulateRequest();
  });
}

TEST(CapacityProperty, GrowingBesideADrainIsEnoughAndUsuallyTheLeast) {
  CompareGrowth(
      "for a drained pool and a large pending pod", [](Drifted& world) {
        const int nodes = 2 + world.Below(2);
        for (int i = 0; i < nodes; ++i) {
          world.AddNode(absl::StrCat("zone: z", world.Below(2)), 8);
          for (int pods = 1 + world.Below(4); pods > 0; --pods)
            world.AddPod("small", i,
                         Requesting(absl::StrCat("cpu: ", 1 + world.Below(2))));
        }
        world.AddPod("large", -1,
                     Requesting(absl::StrCat("cpu: ", 6 + world.Below(3))));
        v1::SimulateRequest request;
        request.add_drains("all=x");
        return request;
      });
}

bool CanDrain(Drifted& world, const std::vector<std::string>& nodes) {
  v1::SimulateRequest request;
  request.mutable_drains()->Add(nodes.begin(), nodes.end());
  const v1::SimulateResponse answer = world.Simulated(request);
  return CountLeftOver(answer) == 0 && answer.findings().empty();
}

TEST(CapacityProperty, ShrinkingCanBeDrainedAndIsUsuallyTheMost) {
  int cases = 0;
  int best = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Drifted world(seed);
    Fill(world, /*pending=*/0);
    v1::SimulateRequest request;
    request.set_shrink("all=x");
    const v1::SimulateResponse answer = world.Simulated(request);
    if (!answer.pending().empty()) continue;
    const std::vector<std::string> found(answer.removable_nodes().begin(),
                                         answer.removable_nodes().end());
    ASSERT_TRUE(found.empty() || CanDrain(world, found));
    size_t most = found.size();
    for (unsigned set = 1; set < 1U << world.cluster().nodes.size(); ++set) {
      std::vector<std::string> nodes;
      for (unsigned node = 0; set >> node != 0; ++node) {
        if ((set >> node & 1) != 0) nodes.push_back(absl::StrCat("n", node));
      }
      if (nodes.size() > most && CanDrain(world, nodes)) most = nodes.size();
    }
    ASSERT_GE(answer.removable_at_most(), most);
    ++cases;
    if (most == found.size()) ++best;
  }
  std::cout << "--shrink equals exhaustive search in " << best << " of "
            << cases << " cases\n";
  EXPECT_GT(cases, 100);
  EXPECT_GT(best, cases * 8 / 10);
}

}  // namespace
}  // namespace lodestone
