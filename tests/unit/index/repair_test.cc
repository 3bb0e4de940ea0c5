// What the index keeps between decisions, and repairs, must equal a plain scan
// after any changes.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "index/index.h"
#include "index/savepoint.h"
#include "index/time_budget.h"
#include "model/storage.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

class RepairTest : public ::testing::Test {
 protected:
  static constexpr int kNodes = 24;
  static constexpr int kSteps = 3000;

  RepairTest() {
    for (int i = 0; i < kNodes; ++i) PutNode(absl::StrCat("n", i));
  }

  int Below(int bound) { return static_cast<int>(random_() % bound); }
  std::string Any(const char* prefix, int bound) {
    return absl::StrCat(prefix, Below(bound));
  }

  void PutNode(const std::string& name) {
    index_.Upsert(MakeNode(
        {.name = name, .labels = Below(8) > 0 ? Any("rack: r", 5) : ""}));
  }

  // Now and then, changes a node or opens or undoes a savepoint.
  void Disturb() {
    if (Below(60) == 0) PutNode(Any("n", kNodes));
    if (Below(200) == 0) index_.Erase(*MakeNode({.name = Any("n", kNodes)}));
    if (Below(10) > 0) return;
    if (savepoint_) {
      savepoint_.reset();
    } else {
      savepoint_.emplace(index_);
    }
  }

  NodeSet SomeNodes() {
    NodeSet nodes = index_.nodes().all();
    for (const NodeId node : nodes) nodes.Set(node, Below(2) == 0);
    return nodes;
  }

  VolumeShape AnyShape() {
    return {.storage_class = Symbol(Below(5) > 0 ? "fast" : "slow"),
            .bytes = 1 + Below(3),
            .block = Below(8) == 0};
  }

  ObjectPtr AnyVolume() {
    auto volume = std::make_shared<Volume>();
    volume->kind = Kind::kPersistentVolume;
    volume->name = Any("v", 60);
    volume->shape = AnyShape();
    const Requirement rack{.key = Symbol("rack"),
                           .values = {Symbol(Any("r", 5))}};
    if (Below(40) > 0)
      volume->affinity = NodeAffinity::Of(
          std::vector{Below(8) > 0 ? NodeTerm::Named(Symbol(Any("n", kNodes)))
                                   : NodeTerm{{.requirements = {rack}}}});
    if (Below(4) == 0) volume->claim_ref = {Symbol("other"), Symbol("claim")};
    return volume;
  }

  // What each claim gets on `node`, or null.
  std::vector<const Volume*> ScanVolumes(VolumePools::Claims claims,
                                         NodeId node) const {
    std::vector<const Volume*> taken;
    for (const Claim* claim : claims) {
      const Volume* best = nullptr;
      index_.objects().ForEach(
          Kind::kPersistentVolume, [&](const ObjectPtr& object) {
            const auto* each = static_cast<const Volume*>(object.get());
            if (each->Suits(*claim) && std::ranges::count(taken, each) == 0 &&
                index_.nodes().Matching(each->affinity).Contains(node) &&
                (!best || std::tie(each->shape.bytes, each->name) <
                              std::tie(best->shape.bytes, best->name)))
              best = each;
          });
      taken.push_back(best);
    }
    return taken;
  }

  // The pods of each domain that has a counted node.
  std::map<DomainId, int32_t> ScanPods(const Topology& topology,
                                       const NodeSet& counted) const {
    std::map<DomainId, int32_t> counts;
    for (const NodeId node : counted& topology.nodes())
      counts[topology.DomainOf(node)] +=
          static_cast<int32_t>(index_.nodes()[node].pods.size());
    return counts;
  }

  static int32_t FewestOf(const std::map<DomainId, int32_t>& counts) {
    std::set<int32_t> values;
    for (const auto& [domain, count] : counts) values.insert(count);
    return values.empty() ? 0 : *values.begin();
  }

  std::mt19937 random_{1};
  Index index_;
  std::optional<Savepoint> savepoint_;
};

TEST_F(RepairTest, FreeVolumesAreMatchedAsAScanWould) {
  std::vector<Claim> all(3);
  for (Claim& claim : all) claim.shape = AnyShape();
  for (int step = 0; step < kSteps; ++step) {
    Disturb();
    Below(5) > 0 ? index_.Upsert(AnyVolume()) : index_.Erase(*AnyVolume());
    std::vector<const Claim*> claims(1 + Below(3));
    for (const Claim*& claim : claims) claim = &all[Below(3)];
    const NodeSet nodes = SomeNodes();
    const auto matches = index_.volume_pools().MatchOn(claims, nodes);
    for (const NodeId node : nodes) {
      const std::vector<const Volume*> expected = ScanVolumes(claims, node);
      const auto alone =
          index_.volume_pools().MatchOn(claims, NodeSet::Of(node));
      for (size_t i = 0; i < claims.size(); ++i) {
        ASSERT_EQ(matches[i].unmatched.Contains(node), !expected[i]) << step;
        ASSERT_EQ(alone[i].volume, expected[i]) << step;
      }
    }
  }
}

TEST_F(RepairTest, SpreadTalliesCountAsAScanWould) {
  const PodQuery query{{SelectorRef::Of({.namespaces = {Symbol("default")}})}};
  const NodeSet some = SomeNodes();
  for (int step = 0; step < kSteps; ++step) {
    Disturb();
    const PodPtr pod =
        MakePod({.name = Any("p", 100), .node = Any("n", kNodes)});
    Below(5) > 0 ? index_.Upsert(pod) : index_.Erase(*pod);
    const NodeSet& nodes = index_.nodes().all();
    const Symbol key(Below(2) == 0 ? kHostname : "rack");
    const NodeSet counted = Below(2) == 0 ? nodes : nodes & some;
    const Topology& topology = index_.nodes().topology(key);
    const std::map<DomainId, int32_t> counts = ScanPods(topology, counted);
    const auto around = [&](NodeId node) {
      const auto found = counts.find(topology.DomainOf(node));
      return found == counts.end() ? 0 : found->second;
    };

    const SpreadTally& tally = index_.CountSpread(query, key, counted);
    ASSERT_EQ(tally.domain_count(), counts.size()) << step;
    ASSERT_EQ(tally.Fewest(), FewestOf(counts)) << step;
    const int limit = Below(20);
    const NodeSet among = SomeNodes();
    int32_t lowest = INT32_MAX;
    for (const NodeId node : among) lowest = std::min(lowest, around(node));
    for (const NodeId node : nodes) {
      ASSERT_EQ(tally.CountAround(node), around(node)) << step;
      ASSERT_EQ(tally.NodesAbove(limit).Contains(node), around(node) > limit);
      ASSERT_EQ(tally.Emptiest(among).Contains(node),
                among.Contains(node) && around(node) == lowest);
    }

    const std::optional<NodeId> from =
        index_.nodes().Find(pod->node_name.view());
    const std::optional<NodeId> to = index_.nodes().Find(Any("n", kNodes));
    if (!from || !to || !index_.FindPod(pod->ns, pod->name) ||
        tally.MoveMayChangeFewest(*from, *to))
      continue;
    index_.Upsert(pod->On(index_.nodes()[*to].name));
    ASSERT_EQ(FewestOf(ScanPods(topology, counted)), FewestOf(counts)) << step;
  }
}

TEST_F(RepairTest, ACountThatWasStoppedIsNotKept) {
  const PodQuery query{{SelectorRef::Of({.namespaces = {Symbol("default")}})}};
  index_.Upsert(MakePod({.node = "n0"}));
  const auto count = [&] {
    return index_.CountSpread(query, Symbol(), index_.nodes().all())
        .CountAround(*index_.nodes().Find("n0"));
  };
  {
    const TimeBudget spent(index_, [] { return true; });
    EXPECT_EQ(count(), 0);
  }
  EXPECT_EQ(count(), 1);
}

}  // namespace
}  // namespace lodestone
