// Holds the gang planner against an exhaustive search with the scanning
// reference, on small random clusters.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iostream>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "codec/decode.h"
#include "engine/gangs/planner.h"
#include "engine/view.h"
#include "glog/logging.h"
#include "kube/convert.h"
#include "tests/support/objects.h"
#include "tests/support/reference/reference.h"

namespace lodestone {
namespace {

template <typename Message>
Message Parse(const std::string& yaml) {
  Message message;
  CHECK(DecodeText(yaml, message).ok()) << yaml;
  return message;
}

// One cluster, and a gang for it.
class Case {
 public:
  // Unless `varied`, the members are identical, and have only resource, node
  // and anti-affinity rules.
  Case(int seed, bool varied) : random_(seed), in_one_rack_(Below(2) == 0) {
    const int nodes = 2 + Below(5);
    for (int i = 0; i < nodes; ++i) AddNode(absl::StrCat("n", i));
    for (int i = Below(5); i > 0; --i) {
      const k8s::Pod pod = MakePod(
          absl::StrCat("other-", i), "",
          absl::StrCat("priority: -1, nodeName: n", Below(nodes), ", ", Cpus()),
          "other");
      cluster_.pods[reference::FullName(pod.metadata())] = pod;
      index_.Upsert(ToPod(pod));
    }
    const int size = 2 + Below(3);
    const std::string gang = RulesAnnotation(
        absl::StrCat("gang: {name: g, minPods: ", size,
                     in_one_rack_ ? ", topologyKey: rack}" : "}"));
    std::string spec = Spec(varied);
    for (int i = 0; i < size; ++i) {
      if (varied && Below(2) == 0) spec = Spec(varied);
      members_.push_back(MakePod(absl::StrCat("m", i), gang, spec, "g"));
    }
  }

  // Whether the planner finds a plan. Any that it finds, with victims or
  // without, must be whole and valid.
  bool Plan() {
    const EngineOptions options{.scheduled_names = {"default-scheduler"}};
    View view(index_, options);
    std::vector<PodPtr> pods;
    pods.reserve(members_.size());
    for (const k8s::Pod& member : members_) pods.push_back(ToPod(member));
    const Gang gang = Gang::Of(index_, pods);
    GangPlanner planner(view.decider(), gang, IfUnjudged::kReject);
    const std::optional<GangPlan> plan = planner.Fit();
    if (plan) Verify(*plan);
    if (const std::optional<GangPlan> preempting =
            plan ? std::nullopt : planner.Preempt()) {
      Verify(*preempting);
      preempted = true;
    }
    return plan.has_value();
  }

  // Tries every node for every member, in every order.
  bool Exists(std::vector<std::string> homes = {}) {
    homes.resize(members_.size());
    if (std::ranges::count(homes, "") == 0) return true;
    if (!tried_.insert(homes).second) return false;
    for (size_t i = 0; i < homes.size(); ++i) {
      if (!homes[i].empty()) continue;
      for (const std::string& node : Feasible(cluster_, homes, i)) {
        std::vector<std::string> next = homes;
        next[i] = node;
        if (Exists(next)) return true;
      }
    }
    return false;
  }

  bool preempted = false;

 private:
  int Below(int bound) { return static_cast<int>(random_() % bound); }
  std::string Cpus() { return Requesting(absl::StrCat("cpu: ", 1 + Below(3))); }

  // Racks and zones cross, and a node may lack either.
  void AddNode(const std::string& name) {
    std::string labels =
        absl::StrCat(kHostname, ": ", name, Below(4) > 0 ? ", disk: ssd" : "");
    for (const char* key : {"rack", "zone"}) {
      if (Below(10) > 0) absl::StrAppend(&labels, ", ", key, ": v", Below(3));
    }
    const auto node = Parse<k8s::Node>(absl::StrCat(
        "{metadata: {name: ", name, ", labels: {", labels,
        "}}, status: {allocatable: {pods: 9, cpu: ", 2 + Below(6), "}}}"));
    cluster_.nodes[name] = node;
    index_.Upsert(ToNode(node));
  }

  static k8s::Pod MakePod(const std::string& name,
                          const std::string& annotations,
                          const std::string& spec, const char* app) {
    return Parse<k8s::Pod>(absl::StrCat(
        "{metadata: {namespace: default, uid: ", name, ", name: ", name,
        ", labels: {app: ", app, "}, annotations: {", annotations,
        "}}, spec: {", spec, "}}"));
  }

  std::string Terms(int count) {
    constexpr std::array<absl::string_view, 3> kKeys = {kHostname, "rack",
                                                        "zone"};
    std::string terms = "{requiredDuringSchedulingIgnoredDuringExecution: [";
    for (int i = 0; i < count; ++i) {
      absl::StrAppend(&terms, "{topologyKey: ", kKeys[Below(3)]);
      absl::StrAppend(&terms, ", labelSelector: {matchLabels: {app: ",
                      Below(4) > 0 ? "g" : "other", "}}}, ");
    }
    return terms + "]}";
  }

  std::string Spec(bool varied) {
    std::string spec = Cpus();
    if (Below(4) == 0) spec += ", nodeSelector: {disk: ssd}";
    if (varied && Below(4) == 0)
      absl::StrAppend(&spec, ", ", HardSpread("app: g", "zone"));
    absl::StrAppend(
        &spec, ", affinity: {podAntiAffinity: ", Terms(Below(varied ? 2 : 3)));
    return absl::StrCat(
        spec, ", podAffinity: ", Terms(varied && Below(3) == 0 ? 1 : 0), "}");
  }

  // For member `next`, with the others on their `homes`.
  std::vector<std::string> Feasible(reference::Cluster cluster,
                                    const std::vector<std::string>& homes,
                                    size_t next) const {
    const auto rack_of = [&](const std::string& node) {
      const auto& labels = cluster.nodes.at(node).metadata().labels();
      return labels.contains("rack") ? labels.at("rack") : "";
    };
    std::string rack;
    for (size_t i = 0; i < homes.size(); ++i) {
      if (homes[i].empty()) continue;
      k8s::Pod& placed =
          cluster.pods[reference::FullName(members_[i].metadata())] =
              members_[i];
      placed.mutable_spec()->set_nodename(homes[i]);
      rack = rack_of(homes[i]);
    }
    std::vector<std::string> nodes;
    for (const auto& [name, node] : cluster.nodes) {
      if (!in_one_rack_ ||
          (!rack_of(name).empty() && (rack.empty() || rack == rack_of(name))))
        nodes.push_back(name);
    }
    const auto verdicts =
        reference::Judge(cluster, {}, members_[next], nodes, absl::UnixEpoch());
    std::erase_if(nodes, [&](const std::string& node) {
      return !verdicts.at(node).reasons.empty();
    });
    return nodes;
  }

  void Verify(const GangPlan& plan) const {
    reference::Cluster cluster = cluster_;
    for (const Pod* victim : plan.Victims())
      EXPECT_EQ(cluster.pods.erase(victim->FullName()), 1);
    std::vector<std::string> homes(members_.size());
    for (const auto& [pod, node, victims] : plan.assignments) {
      const size_t member = pod->name[1] - '0';
      const std::string name = index_.nodes()[node].name.str();
      EXPECT_EQ(std::ranges::count(Feasible(cluster, homes, member), name), 1)
          << pod->name << " on " << name;
      homes[member] = name;
    }
    EXPECT_EQ(std::ranges::count(homes, ""), 0);
  }

  std::mt19937 random_;
  const bool in_one_rack_;
  reference::Cluster cluster_;
  Index index_;
  std::vector<k8s::Pod> members_;
  std::set<std::vector<std::string>> tried_;
};

struct Tally {
  int possible = 0;
  int missed = 0;
  int preempted = 0;
};

Tally Compare(bool varied) {
  Tally tally;
  constexpr int kSeeds = 2000;
  for (int seed = 1; seed <= kSeeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Case each(seed, varied);
    const bool planned = each.Plan();
    const bool exists = planned || each.Exists();
    tally.possible += exists;
    tally.missed += exists && !planned;
    tally.preempted += each.preempted;
  }
  std::cout << "Of " << kSeeds << " gangs, " << tally.possible
            << " could be placed, and the planner missed " << tally.missed
            << ".\n";
  EXPECT_GT(tally.possible, kSeeds / 10);
  EXPECT_LT(tally.possible, kSeeds * 9 / 10);
  EXPECT_GT(tally.preempted, 0);
  return tally;
}

TEST(GangPropertyTest, NoPlanForIdenticalMembersIsMissed) {
  EXPECT_EQ(Compare(/*varied=*/false).missed, 0);
}

TEST(GangPropertyTest, FewPlansForVariedMembersAreMissed) {
  const Tally tally = Compare(/*varied=*/true);
  EXPECT_LT(tally.missed, tally.possible / 10);
}

}  // namespace
}  // namespace lodestone
