#include "index/savepoint.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "index/index.h"
#include "index/node_set.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

// Each change is one of few, so that they keep meeting the same objects.
class SavepointTest : public ::testing::Test {
 protected:
  void Change(bool may_lift) {
    const std::string node = absl::StrCat("n", random_() % 3);
    const PodPtr pod =
        MakePod({.name = absl::StrCat("p", random_() % 4),
                 .node = node,
                 .labels = absl::StrCat("app: a", random_() % 2),
                 .spec = RequiredAntiAffinity("app: a0", kHostname)});
    const Pod* placed = random_() % 2 == 0 ? index_.FindAssumed(*pod)
                                           : index_.FindPod(pod->ns, pod->name);
    const std::vector<std::function<void()>> changes = {
        [&] { index_.Upsert(pod); },
        [&] { index_.Erase(*pod); },
        [&] { index_.Upsert(MakeNode({.name = node})); },
        [&] { index_.Erase(*MakeNode({.name = node})); },
        [&] {
          index_.Assume(pod, static_cast<Index::Standing>(random_() % 2));
        },
        [&] { index_.Forget(*pod); },
        [&] { placed&& may_lift ? index_.Lift(*placed) : void(); },
        [&] { placed ? index_.PutBack(*placed) : void(); },
    };
    changes[random_() % changes.size()]();
  }

  void Explore(int depth) {
    const std::multiset<std::string> before = Describe();
    std::multiset<std::string> expected = before;
    {
      Savepoint savepoint(index_);
      for (int i = 0; i < 6; ++i) {
        depth < 3 && random_() % 4 == 0 ? Explore(depth + 1)
                                        : Change(/*may_lift=*/true);
        if (depth > 0 && random_() % 8 == 0) {
          savepoint.Commit();
          expected = Describe();
        }
      }
    }
    EXPECT_EQ(Describe(), expected);
  }

  std::multiset<std::string> Describe() const {
    std::multiset<std::string> facts = {
        absl::StrCat(index_.objects().All().size(), " objects")};
    const SelectorRef selector = probe_->spec->terms[0].selector;
    for (const NodeId node : index_.nodes().all()) {
      const std::string name = index_.nodes()[node].name.str();
      const NodeTally& tally = index_.Count({{selector}});
      facts.insert(absl::StrCat(name, " counts ",
                                tally.contains(node) ? tally.at(node) : 0));
      for (const Pod* pod : index_.nodes()[node].pods) {
        facts.insert(absl::StrCat(pod->name, " on ", name,
                                  index_.held().contains(pod) ? " held" : ""));
      }
    }
    return facts;
  }

  std::mt19937 random_{1};
  const PodPtr probe_ =
      MakePod({.spec = RequiredAntiAffinity("app: a0", kHostname)});
  Index index_;
};

TEST_F(SavepointTest, NestedSavepointsUndoWhatWasNotCommitted) {
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    Change(/*may_lift=*/false);
    Explore(0);
  }
}

// Each node holds one tenant, whose pods repel all others.
TEST(IndexTest, ACheckOfOneNodeMeetsOnlyThatNodesPodsAndTerms) {
  Index index;
  PodPtr last;
  for (int i = 0; i < 100; ++i) {
    const std::string name = absl::StrCat("t", i);
    index.Upsert(MakeNode({.name = name}));
    index.Upsert(
        last = MakePod(
            {.name = name,
             .node = name,
             .labels = "tenant: " + name,
             .spec = absl::StrCat("affinity: {podAntiAffinity: "
                                  "{requiredDuringSchedulingIgnoredDuringExecut"
                                  "ion: [{topologyKey: ",
                                  kHostname,
                                  ", labelSelector: {matchExpressions: [{key: "
                                  "tenant, operator: NotIn, values: [",
                                  name, "]}]}}]}}")}));
  }
  const AffinityTerm& term = last->spec->terms[0];
  EXPECT_EQ(index.terms().Repelling(*last, NodeSet::Of(3)).size(), 1);
  EXPECT_EQ(
      index.CountNear({{term.selector}}, term.topology_key, NodeSet::Of(3)),
      (NodeTally{{3, 1}}));
  EXPECT_EQ(index.query_count(), 0);

  EXPECT_EQ(index.terms().Repelling(*last, index.nodes().all()).size(), 99);
  EXPECT_EQ(
      index.CountNear({{term.selector}}, term.topology_key, index.nodes().all())
          .size(),
      99);
}

}  // namespace
}  // namespace lodestone
