// Questions: their own view of the cluster, and how they stop.

#include "engine/index_replica.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <stop_token>

#include "absl/status/status.h"
#include "engine/engine.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "model/object.h"
#include "rules/framework/rule.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

class ReplicaTest : public ::testing::Test {
 protected:
  ReplicaTest() {
    engine_.Upsert(MakeNode({.name = "n0"}));
    engine_.Upsert(db_);
  }

  size_t CountedPods() {
    size_t count = 0;
    EXPECT_EQ(replica_.Ask(
                  {}, [&](View& view) { count = view.index().counted_pods(); }),
              absl::OkStatus());
    return count;
  }

  const PodPtr db_ = MakePod({.name = "db", .node = "n0", .labels = "app: db"});
  const PodPtr shy_ = MakePod(
      {.name = "shy", .spec = RequiredAntiAffinity("app: db", kHostname)});
  FakeClock clock_;
  Engine engine_{{.clock = clock_.AsClock()}};
  IndexReplica replica_{engine_};
};

TEST_F(ReplicaTest, TheEngineGoesOnWhileAQuestionRunsAndNeitherSeesTheOther) {
  const auto question = [&](View& view) {
    view.index().Erase(*db_);
    // With the engine's lock held, this would never return.
    engine_.Transact([&](Transaction& transaction) {
      EXPECT_FALSE(transaction.Decide(*shy_).Fits(AllRules(), 0));
      transaction.Reserve(*shy_, 0);
    });
    engine_.Upsert(MakePod({.name = "late", .node = "n0"}));
    EXPECT_EQ(view.index().counted_pods(), 0);
  };
  EXPECT_EQ(replica_.Ask({}, question), absl::OkStatus());
  EXPECT_EQ(CountedPods(), 3);
}

TEST_F(ReplicaTest, ItCatchesUpAfterTooManyChangesAndAfterBeingFreed) {
  EXPECT_EQ(CountedPods(), 1);
  for (size_t i = 0; i < IndexReplica::kMaxChanges; ++i) {
    engine_.Upsert(db_);
    engine_.Erase(*db_);
  }
  EXPECT_EQ(CountedPods(), 0);
  EXPECT_FALSE(replica_.FreeIfIdle());
  clock_.Advance(IndexReplica::kIdleTime);
  EXPECT_TRUE(replica_.FreeIfIdle());
  engine_.Upsert(db_);
  EXPECT_EQ(CountedPods(), 1);
}

TEST_F(ReplicaTest, AStoppedQuestionCountsNoMoreAndSpoilsNoLaterOne) {
  std::stop_source asker;
  const auto leave = [&](View& view) {
    asker.request_stop();
    view.Decide(*shy_).Fits(AllRules(), 0);
    EXPECT_EQ(view.index().query_count(), 0);
    EXPECT_TRUE(absl::IsCancelled(view.CheckStopped()));
  };
  EXPECT_EQ(replica_.Ask(asker.get_token(), leave), absl::OkStatus());
  EXPECT_TRUE(absl::IsCancelled(
      replica_.Ask(asker.get_token(), [](View&) { ADD_FAILURE(); })));

  const auto linger = [&](View& view) {
    EXPECT_FALSE(view.Decide(*shy_).Fits(AllRules(), 0));
    clock_.SetSystemClock(absl::Hours(1));
    EXPECT_EQ(view.CheckStopped(), absl::OkStatus());
    clock_.Advance(View::kTimeLimit);
    EXPECT_TRUE(absl::IsResourceExhausted(view.CheckStopped()));
  };
  EXPECT_EQ(replica_.Ask({}, linger), absl::OkStatus());
}

}  // namespace
}  // namespace lodestone
