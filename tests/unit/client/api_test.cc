// What the client makes of replies that a healthy API server never gives. The
// usual ones are tested end to end.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <deque>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "client/api_cluster.h"
#include "client/dispatcher.h"
#include "client/list.h"
#include "client/watcher.h"
#include "scheduler/failure.h"
#include "tests/unit/client/encoding.h"
#include "tests/unit/client/scripted_server.h"

namespace lodestone {
namespace {

using absl::StatusCode;
using encoding::Event;
using encoding::Failure;
using encoding::Field;
using encoding::Frame;
using encoding::Item;
using encoding::Page;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr auto& kHangUp = ScriptedServer::kHangUp;
const ApiClusterOptions kPatient = {.bind_timeout = absl::Minutes(1),
                                    .write_timeout = absl::Minutes(1)};

std::string Http(int status, const std::string& body = "") {
  return ScriptedServer::Http(status, body);
}

std::string RetryAfter(int status, int seconds) {
  return ScriptedServer::Http(status, "",
                              absl::StrCat("Retry-After: ", seconds, "\r\n"));
}

PodRef Web() { return {.ns = "shop", .name = "web", .uid = "u1"}; }

std::unique_ptr<ApiClient> ClientOf(const std::string& url) {
  return ApiClient::Create({.server = url, .token = "SECRET"}).value();
}

void AwaitRequests(ScriptedServer& server, size_t count) {
  for (int i = 0; i < 6000 && server.requests().size() < count; ++i) {
    absl::SleepFor(absl::Milliseconds(10));
  }
  ASSERT_GE(server.requests().size(), count);
}

// The outcome of one call.
class Outcome {
 public:
  Cluster::Done done() {
    return [this](const absl::Status& status) { promise_.set_value(status); };
  }
  StatusCode Wait() { return future_.get().code(); }

 private:
  std::promise<absl::Status> promise_;
  std::future<absl::Status> future_ = promise_.get_future();
};

StatusCode Bind(Cluster& cluster, const PodRef& pod = Web()) {
  Outcome outcome;
  cluster.Bind(pod, "n1", outcome.done());
  return outcome.Wait();
}

TEST(ApiCluster, SaysUnknownExactlyWhenAWriteMayHaveHappened) {
  const struct {
    const char* name;
    std::deque<std::string> replies;
    StatusCode expected;
  } cases[] = {
      {"gone", {Http(404)}, StatusCode::kNotFound},
      {"conflict", {Http(409)}, StatusCode::kAborted},
      {"unauthorized", {Http(401)}, StatusCode::kUnauthenticated},
      {"throttled, then done", {Http(429), Http(201)}, StatusCode::kOk},
      {"throttled, then conflict",
       {Http(429), Http(409)},
       StatusCode::kAborted},
      {"throttled for longer than the deadline",
       {RetryAfter(429, 60)},
       StatusCode::kResourceExhausted},
      {"server error", {Http(500)}, StatusCode::kUnknown},
      {"server error, then a conflict with what may be the first attempt",
       {RetryAfter(503, 1), Http(409)},
       StatusCode::kUnknown},
      {"silence", {""}, StatusCode::kUnknown},
      {"no reply", {kHangUp}, StatusCode::kUnknown},
      {"no reply on a reused connection, so that libcurl sends again",
       {Http(429), kHangUp, Http(409)},
       StatusCode::kUnknown},
  };
  // Side by side, since Unknown takes the whole timeout.
  constexpr absl::Duration kTimeout = absl::Seconds(12);
  std::vector<std::jthread> threads;
  for (const auto& test : cases) {
    threads.emplace_back([&] {
      ScriptedServer server("/binding", test.replies);
      const auto client = ClientOf(server.url());
      ApiCluster cluster(*client, {.bind_timeout = kTimeout});
      const Uptime start = UptimeNow();
      EXPECT_EQ(Bind(cluster), test.expected) << test.name;
      EXPECT_EQ(server.requests().size(), test.replies.size()) << test.name;
      if (test.expected == StatusCode::kUnknown) {
        EXPECT_GE(UptimeNow() - start, kTimeout) << test.name;
      }
    });
  }
}

TEST(ApiCluster, KnowsThatAWriteThatFoundNoServerDidNotHappen) {
  const auto client = ClientOf(ScriptedServer("", {}).url());
  ApiCluster cluster(*client, kPatient);
  EXPECT_EQ(Bind(cluster), StatusCode::kUnavailable);
}

TEST(ApiCluster, NeverSaysUnknownOfARead) {
  ScriptedServer server("GET", {kHangUp});
  const auto client = ClientOf(server.url());
  ApiCluster cluster(*client, kPatient);
  Outcome outcome;
  cluster.GetPod(Web(), [&](const absl::StatusOr<PodPtr>& pod) {
    outcome.done()(pod.status());
  });
  EXPECT_EQ(outcome.Wait(), StatusCode::kUnavailable);
}

TEST(ApiCluster, KeepsNamesAsTextAndTokensOffPlainHttp) {
  ScriptedServer server("/binding", {Http(404)});
  const auto client = ClientOf(server.url());
  ApiCluster cluster(*client, kPatient);
  Bind(cluster, {.ns = "..", .name = "a/b?\"", .uid = "u"});
  EXPECT_THAT(
      server.requests(),
      ElementsAre(AllOf(
          StartsWith("POST /api/v1/namespaces/-/pods/a%2Fb%3F%22/binding?"),
          HasSubstr(R"("name":"a/b?\"")"), Not(HasSubstr("SECRET")))));
}

TEST(ApiCluster, MakesEachRepeatOfAPatchAChange) {
  ScriptedServer server("PATCH", {Http(200), Http(200)});
  const auto client = ClientOf(server.url());
  ApiCluster cluster(*client, kPatient);
  std::vector<std::string> bodies;
  for (int i = 0; i < 2; ++i) {
    Outcome outcome;
    cluster.PatchStatus(Web(), {.condition_type = "Retry"}, outcome.done());
    ASSERT_EQ(outcome.Wait(), StatusCode::kOk);
    const std::string request = server.requests().back();
    bodies.push_back(request.substr(request.find('{')));
  }
  EXPECT_NE(bodies[0], bodies[1]);
  EXPECT_THAT(bodies[0], AllOf(HasSubstr(R"({"metadata":{"uid":"u1"})"),
                               Not(HasSubstr("nominatedNodeName"))));
}

TEST(ApiCluster, BindsPastStuckDeletionsAndAnswersThemAllWhenDrained) {
  ScriptedServer server("/binding", {Http(201)});
  const auto client = ClientOf(server.url());
  ApiCluster cluster(*client, kPatient);
  std::atomic<int> failed = 0;
  for (int i = 0; i < 200; ++i) {
    cluster.DeletePod(Web(), absl::InfiniteDuration(),
                      [&](const absl::Status& status) {
                        if (!status.ok()) ++failed;
                      });
  }
  EXPECT_EQ(Bind(cluster), StatusCode::kOk);
  EXPECT_EQ(failed, 0);
  cluster.Drain(absl::ZeroDuration());
  EXPECT_EQ(failed, 200);
  EXPECT_EQ(Bind(cluster), StatusCode::kCancelled);
}

TEST(ApiCluster, PatchesPastStuckBindings) {
  ScriptedServer server("PATCH", {Http(200)});
  const auto client = ClientOf(server.url());
  std::atomic<int> ended = 0;
  ApiCluster cluster(*client, kPatient);
  for (int i = 0; i < 200; ++i) {
    cluster.Bind(Web(), "n1", [&](const absl::Status&) { ++ended; });
  }
  Outcome outcome;
  cluster.PatchStatus(Web(), {.condition_type = "Retry"}, outcome.done());
  EXPECT_EQ(outcome.Wait(), StatusCode::kOk);
  EXPECT_EQ(ended, 0);
}

TEST(ApiCluster, LetsACallFinishWhileDraining) {
  ScriptedServer server("/binding", {Http(429), Http(201)});
  const auto client = ClientOf(server.url());
  ApiCluster cluster(*client, kPatient);
  Outcome outcome;
  cluster.Bind(Web(), "n1", outcome.done());
  cluster.Drain(absl::Minutes(1));
  EXPECT_EQ(outcome.Wait(), StatusCode::kOk);
}

// A node whose metadata can be read, and whose spec cannot.
std::string Broken(const std::string& name, const std::string& version) {
  return Item(name, version) + Field(2, "\xff");
}

TEST(ListKind, GoesOnFromAThrottledPage) {
  ScriptedServer server(
      "/nodes",
      {Http(200, Page("5", "a+b", {Item("n1", "1"), Broken("x", "2")})),
       Http(429), Http(200, Page("5", "", {Item("n2", "3")}))});
  int visits = 0;
  EXPECT_EQ(ListKind(*ClientOf(server.url()), Kind::kNode,
                     [&](const auto&) { ++visits; }),
            absl::OkStatus());
  EXPECT_EQ(visits, 2);
  EXPECT_THAT(server.requests().back(), HasSubstr("&continue=a%2Bb "));
}

TEST(ListKind, TellsForbiddenApart) {
  ScriptedServer server("/apis/apps/v1/replicasets", {Http(403, "no")});
  EXPECT_EQ(
      ListKind(*ClientOf(server.url()), Kind::kReplicaSet,
               [](const auto&) { FAIL(); }),
      absl::PermissionDeniedError("cannot list replicasets: HTTP 403: no"));
}

class WatcherTest : public testing::Test, public ObjectSink {
 protected:
  // Watches until the script is used up and the next request is made.
  void Play(const std::deque<std::string>& script,
            const std::string& resource = "/nodes") {
    ScriptedServer server(resource, script);
    const auto client = ClientOf(server.url());
    const Watcher watcher(*client, *this,
                          {.min_backoff = absl::Milliseconds(1),
                           .max_backoff = absl::Milliseconds(4),
                           .clock = &absl::ZeroDuration});
    AwaitRequests(server, script.size() + 1);
    for (const std::string& request : server.requests()) {
      const std::string line = request.substr(0, request.find(" HTTP/"));
      asked_.push_back(line.substr(line.find_last_of("?&") + 1));
    }
  }

  void BeginList(Kind /*kind*/) override { calls_ += "[ "; }
  void EndList(Kind /*kind*/) override { calls_ += "] "; }
  void Upsert(ObjectPtr object) override { calls_ += "+" + object->name + " "; }
  void Erase(const Object& object) override {
    calls_ += "-" + object.name + " ";
  }
  void Heard(Kind /*kind*/) override { calls_ += "heard "; }
  void Unlisted(Kind /*kind*/) override { calls_ += "unlisted "; }
  void SetVersion(const Version& /*version*/) override {}
  void Skipped(Kind /*kind*/) override { calls_ += "skipped "; }

  std::string calls_;
  // The last parameter of each request.
  std::vector<std::string> asked_;
};

TEST_F(WatcherTest, ResumesFromTheLastWholeEventOrBookmark) {
  const std::string cut = Frame(Event("ADDED", Item("cut", "9"))).substr(0, 20);
  Play({Http(200, Page("5", "", {Item("a", "1")})),
        Http(200, Frame(Event("ADDED", Item("b", "6"))) + cut), Http(429),
        Http(500), Http(200, Frame(Event("BOOKMARK", Item("", "8"))))});
  EXPECT_EQ(calls_, "[ +a ] +b heard heard ");
  EXPECT_THAT(asked_, ElementsAre("limit=2000", "resourceVersion=5",
                                  "resourceVersion=6", "resourceVersion=6",
                                  "resourceVersion=6", "resourceVersion=8"));
}

TEST_F(WatcherTest, TakesAWatchThatEndsAtOnceForNoProofOfLife) {
  Play({Http(200, Page("5", "", {})), Http(200), Http(200)});
  EXPECT_EQ(calls_, "[ ] ");
}

TEST_F(WatcherTest, ListsAgainWhenItCannotResume) {
  for (const std::string& fault :
       {Http(410), Http(200, Frame(Event("ERROR", Failure(410, "")))),
        Http(200, Frame(Event("ERROR", Failure(500, "corrupt object")))),
        Http(504, "Too large resource version"), Http(200, Frame("\xff")),
        Http(200, Frame(Event("DELETED", "\xff")))}) {
    asked_.clear();
    Play({Http(200, Page("5", "", {})), fault, Http(200, Page("9", "", {}))});
    EXPECT_THAT(asked_, ElementsAre("limit=2000", "resourceVersion=5",
                                    "limit=2000", "resourceVersion=9"));
  }
}

TEST_F(WatcherTest, ResumesAfterThrottlingInsideTheStream) {
  Play({Http(200, Page("5", "", {})),
        Http(200, Frame(Event("ERROR", Failure(429, ""))))});
  EXPECT_EQ(asked_.back(), "resourceVersion=5");
}

TEST_F(WatcherTest, KeepsAKindThatAStartingServerForbidsForAWhile) {
  const std::string denial = Http(403);
  Play({Http(200, Page("5", "", {Item("a", "1")})), denial, denial, denial,
        Http(200, Frame(Event("BOOKMARK", Item("", "8")))), denial, denial},
       "/deviceclasses");
  EXPECT_EQ(calls_, "[ +a ] heard ");
  EXPECT_EQ(asked_.back(), "resourceVersion=8");
}

TEST_F(WatcherTest, ForgetsAKindThatStaysForbidden) {
  for (const int first : {403, 410}) {
    calls_.clear();
    std::deque<std::string> script = {
        Http(200, Page("5", "", {Item("a", "1")})), Http(first)};
    script.insert(script.end(), 5, Http(403));
    Play(script, "/deviceclasses");
    EXPECT_THAT(calls_, testing::HasSubstr("[ ] unlisted "));
  }
}

TEST_F(WatcherTest, StartsOverInOnePageWhenAContinueTokenExpires) {
  Play({Http(200, Page("5", "next", {Item("a", "1")})), Http(410),
        Http(200, Page("9", "", {Item("b", "7")})), Http(410)});
  EXPECT_EQ(calls_, "[ +a [ +b ] ");
  EXPECT_THAT(asked_, ElementsAre("limit=2000", "continue=next", "limit=0",
                                  "resourceVersion=9", "limit=2000"));
}

TEST_F(WatcherTest, SkipsAMalformedObjectButNotItsDeletion) {
  Play({Http(200, Page("5", "", {Broken("x", "1"), Item("a", "2")})),
        Http(200, Frame(Event("DELETED", Broken("a", "6"))) +
                      Frame(Event("ADDED", Broken("y", "7"))))});
  EXPECT_EQ(calls_, "[ skipped +a ] -a heard skipped heard ");
  EXPECT_EQ(asked_.back(), "resourceVersion=7");
}

TEST(WatchOptions, FindAStallAndResumeWithinTheStalenessLimit) {
  for (const int seconds : {5, 6, 30, 180, 3600}) {
    const absl::Duration limit = absl::Seconds(seconds);
    const WatchOptions options = WatchOptions::ForMaxStaleness(limit);
    EXPECT_GE(options.watch_timeout, absl::Seconds(1));
    EXPECT_LT(options.watch_timeout + options.stall_grace +
                  options.max_backoff + absl::Seconds(1),
              limit);
  }
}

TEST(ApiClusterQueue, AWriteBeyondTheBoundFailsAtOnce) {
  ScriptedServer silent("web", {});
  const auto client = ClientOf(silent.url());
  Outcome last;
  ApiCluster cluster(*client, kPatient);
  // A few are in flight, and so have left the queue.
  for (size_t i = 0; i < Dispatcher::kMaxQueued + 100; ++i)
    cluster.PatchStatus(Web(), {}, [](const absl::Status&) {});
  cluster.PatchStatus(Web(), {}, last.done());
  EXPECT_EQ(last.Wait(), StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace lodestone
