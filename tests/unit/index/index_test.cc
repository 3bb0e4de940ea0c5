// What the property test cannot see: that the index stays small.

#include "index/index.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "index/savepoint.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

PodQuery Selecting(const std::string& app) {
  return {{SelectorRef::Of(
      {.namespaces = {Symbol("default")},
       .labels = LabelSelector::Of(Labels({{Symbol("app"), Symbol(app)}}))})}};
}

TEST(IndexTest, ChurnLeavesNothingBehind) {
  Index index;
  const auto come_and_go = [&](int i) {
    const std::string id = absl::StrCat("x", i);
    const NodePtr node =
        MakeNode({.name = id,
                  .labels = id + ": v",
                  .spec = "taints: [{key: " + id + "}]",
                  .status = "images: [{names: [" + id + "]}]"});
    const PodPtr pod =
        MakePod({.name = id,
                 .ns = id,
                 .node = id,
                 .labels = "job: " + id,
                 .spec = RequiredAntiAffinity("job: " + id, id)});
    index.Upsert(pod);
    index.Upsert(node);
    EXPECT_EQ(index.terms().size(), 1);
    index.Erase(*node);
    index.Erase(*pod);
  };
  come_and_go(0);
  const size_t symbols = Symbol::PoolSize();
  for (int i = 1; i < 50; ++i) come_and_go(i);
  EXPECT_EQ(Symbol::PoolSize(), symbols);
  EXPECT_EQ(index.terms().size(), 0);
  EXPECT_EQ(index.counted_pods(), 0);
}

TEST(IndexTest, TalliesAreBoundedAndADroppedOneIsRebuilt) {
  Index index;
  index.Upsert(MakeNode({.name = "n1"}));
  EXPECT_THAT(index.Count(Selecting("web")), IsEmpty());
  for (size_t i = 0; i < PodCounts::kMaxQueries + 10; ++i)
    index.Count(Selecting(absl::StrCat(i)));
  EXPECT_EQ(index.query_count(), PodCounts::kMaxQueries);
  index.Upsert(MakePod({.node = "n1", .labels = "app: web"}));
  EXPECT_THAT(index.Count(Selecting("web")), ElementsAre(Pair(0, 1)));
}

TEST(IndexTest, ATallyThatNobodyAsksForIsNotKeptCurrentForEver) {
  Index index;
  index.Upsert(MakeNode({.name = "n1"}));
  const PodPtr pod = MakePod({.node = "n1", .labels = "app: web"});
  index.Upsert(pod);
  index.Count(Selecting("web"));
  for (int i = 0; i < 100; ++i) {
    const Savepoint tried(index);
    index.Lift(*pod);
  }
  EXPECT_EQ(index.query_count(), 0);
  EXPECT_THAT(index.Count(Selecting("web")), ElementsAre(Pair(0, 1)));
}

TEST(IndexTest, AnUpdateThatChangesNothingKeepsTheObject) {
  Index index;
  const PodPtr pod = MakePod({.node = "n1", .status = "phase: Running"});
  index.Upsert(pod);
  const Index::Change change = index.Upsert(MakePod(
      {.node = "n1",
       .metadata = "resourceVersion: '2'",
       .status =
           "phase: Running, conditions: [{type: Ready, status: 'True'}]"}));
  EXPECT_EQ(change.before, pod);
  EXPECT_EQ(change.after, pod);
  EXPECT_EQ(
      index.Upsert(MakePod({.node = "n1", .status = "phase: Succeeded"})).after,
      nullptr);
}

}  // namespace
}  // namespace lodestone
