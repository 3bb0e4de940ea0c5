#include "server/http/routes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr absl::string_view kPod =
    R"("Pod":{"metadata":{"name":"web","uid":"u"},"spec":{"priority":9,)"
    R"("containers":[{"resources":{"requests":{"cpu":"2"}}}]}})";

std::string WithPod(absl::string_view rest = "") {
  return absl::StrCat("{", kPod, rest.empty() ? "" : ",", rest, "}");
}

// The pod fits on "free" and "snug". It could on "full", never on "cordoned".
class RoutesTest : public testing::Test {
 protected:
  RoutesTest() {
    for (const auto& [name, cpu] :
         {std::pair{"free", 64}, {"snug", 3}, {"full", 2}, {"cordoned", 64}}) {
      Add(Kind::kNode,
          absl::StrCat("metadata: {name: ", name, "}, spec: {unschedulable: ",
                       name == std::string("cordoned") ? "true" : "false",
                       "}, status: {allocatable: {pods: 9, cpu: ", cpu, "}}"));
    }
    Add(Kind::kPod,
        "metadata: {name: old, uid: victim}, spec: {nodeName: full, "
        "containers: [{resources: {requests: {cpu: 2}}}]}");
  }

  void Add(Kind kind, const std::string& yaml) {
    engine_.Upsert(MakeObject(kind, yaml));
  }

  static HttpResponse Call(const HttpHandler& handler, HttpRequest request) {
    const auto response = std::make_shared<std::promise<HttpResponse>>();
    request.loopback = true;
    handler(std::move(request), [response](HttpResponse answer) {
      response->set_value(std::move(answer));
    });
    return response->get_future().get();
  }
  HttpResponse Post(std::string path, std::string body,
                    HttpHeaders headers = {}) {
    return Call(api_,
                {"POST", std::move(path), std::move(headers), std::move(body)});
  }
  HttpResponse Get(std::string path, HttpHeaders headers = {}) {
    return Call(api_, {"GET", std::move(path), std::move(headers)});
  }

  Engine engine_;
  Extender extender_{engine_};
  Metrics metrics_{"1.2.3"};
  Backend backend_{extender_, metrics_};
  const HttpHandler api_ = ApiHandler(backend_);
};

TEST_F(RoutesTest, FilterSortsFailuresByWhetherEvictionCouldHelp) {
  EXPECT_EQ(
      Post("/filter",
           WithPod(R"("Nodes":null,"NodeNames":["snug","full","cordoned"])"))
          .body,
      R"({"NodeNames":["snug"],"FailedNodes":{"full":"Insufficient cpu"},)"
      R"x("FailedAndUnresolvableNodes":{"cordoned":"node(s) were unschedulable"},)x"
      R"("Error":""})");
}

TEST_F(RoutesTest, FilterEchoesWholeNodesByteForByte) {
  const std::string node =
      R"({ "metadata":{"name":"fr\u0065e"}, "future":[1.50,1e3] })";
  EXPECT_THAT(
      Post("/filter", WithPod(absl::StrCat(
                          R"("NodeNames":null,"Nodes":{"items":[)",
                          R"({"metadata":{"name":"full"}},)", node, "]}")))
          .body,
      StartsWith(absl::StrCat(R"({"Nodes":{"items":[)", node, "]},")));
}

TEST_F(RoutesTest, KeysAreReadInAnyCase) {
  EXPECT_THAT(Post("/filter", R"({"pod":{"metadata":{"name":"a"}},)"
                              R"("NODENAMES":["free"],"new":1})")
                  .body,
              StartsWith(R"({"NodeNames":["free"],)"));
}

TEST_F(RoutesTest, PrioritizeKeepsTheOrderOfTheOffer) {
  EXPECT_THAT(
      Post("/prioritize", WithPod(R"("NodeNames":["snug","free"])")).body,
      testing::MatchesRegex(R"(\[\{"Host":"snug","Score":[0-9]\},)"
                            R"(\{"Host":"free","Score":[0-9]+\}\])"));
}

TEST_F(RoutesTest, BindPlacesAPodThatFilterHasSeen) {
  Post("/filter", WithPod(R"("NodeNames":["snug"])"));
  EXPECT_EQ(Post("/bind", R"({"PodName":"web","PodNamespace":"default",)"
                          R"("PodUID":"u","Node":"snug"})")
                .body,
            R"({"Error":""})");
  EXPECT_EQ(extender_.GetStats().placed_pods, 2);
}

TEST_F(RoutesTest, ARefusedBindIsAnErrorFieldAndCountsAsAnError) {
  const HttpResponse response =
      Post("/bind", R"({"PodName":"ghost","PodUID":"g","Node":"free"})");
  EXPECT_EQ(response.status, 200);
  EXPECT_THAT(response.body, StartsWith(R"({"Error":"lodestone: )"));
  EXPECT_THAT(
      Get("/metrics").body,
      AllOf(HasSubstr("lodestone_request_errors_total{verb=\"bind\"} 1\n"),
            HasSubstr("lodestone_request_errors_total{verb=\"filter\"} 0\n")));
}

constexpr absl::string_view kMetaVictims =
    R"("NodeNameToMetaVictims":)"
    R"({"full":{"Pods":[{"UID":"victim"}],"NumPDBViolations":0}})";

TEST_F(RoutesTest, PreemptReadsMetaVictims) {
  EXPECT_EQ(Post("/preempt", WithPod(kMetaVictims)).body,
            absl::StrCat("{", kMetaVictims, "}"));
}

TEST_F(RoutesTest, PreemptAnswersWholeVictimsWithMetaVictims) {
  EXPECT_EQ(
      Post("/preempt",
           WithPod(R"("NodeNameToMetaVictims":null,"NodeNameToVictims":)"
                   R"({"full":{"Pods":[{"metadata":{"uid":"victim"}}]}})"))
          .body,
      absl::StrCat("{", kMetaVictims, "}"));
}

// From 1.38, such are the nodes that only an extender rejected.
TEST_F(RoutesTest, PreemptFindsVictimsForACandidateThatHasNone) {
  EXPECT_EQ(Post("/preempt", WithPod(R"("NodeNameToMetaVictims":{)"
                                     R"("cordoned":{"Pods":null},)"
                                     R"("full":{"Pods":[]}})"))
                .body,
            absl::StrCat("{", kMetaVictims, "}"));
}

TEST_F(RoutesTest, PreemptEvictsNobodyFromANodeThatAlreadyFits) {
  EXPECT_EQ(Post("/preempt",
                 WithPod(R"("NodeNameToMetaVictims":{"free":{"Pods":[]}})"))
                .body,
            R"({"NodeNameToMetaVictims":{}})");
}

TEST_F(RoutesTest, ExplainAnswersForEveryNode) {
  EXPECT_THAT(
      Post("/explain", WithPod()).body,
      AllOf(StartsWith(R"({"nodes":[{"name":"cordoned","feasible":false,)"
                       R"("reasons":[{"rule":"NodeUnschedulable",)"),
            HasSubstr(R"("resolvable":true}],"scores":{},"total":0,)"),
            HasSubstr(R"({"name":"free","feasible":true,"reasons":[],)"),
            HasSubstr(R"("TaintToleration":300)"), HasSubstr(R"("notes":[)")));
}

TEST_F(RoutesTest, QuestionsAreAnsweredAndChangeNothing) {
  EXPECT_THAT(Post("/simulate", R"({"drains":["full"]})").body,
              HasSubstr(R"("evictions":[{"pod":"default/old")"));
  EXPECT_THAT(Post("/audit", "").body, StartsWith(R"({"podCount":1,)"));
  EXPECT_THAT(Post("/explain", R"({"podName":"old"})").body,
              HasSubstr(R"("pod":"default/old","nodeName":"full")"));
  EXPECT_EQ(Post("/explain", R"({"podName":"ghost"})").status, 404);
}

TEST_F(RoutesTest, AMalformedRequestGetsA400ThatNamesTheCause) {
  struct Case {
    std::string path;
    std::string body;
    std::string cause;
  };
  const std::vector<Case> cases = {
      {"/filter", "", "not JSON"},
      {"/filter", "{\"Pod\":", "not JSON"},
      {"/filter", std::string(100'000, '['), "not JSON"},
      {"/filter", "[]", "not a JSON object"},
      {"/filter", R"({"NodeNames":[]})", "Pod: expected an object"},
      {"/filter", WithPod(), "NodeNames or Nodes is required"},
      {"/filter", WithPod(R"("NodeNames":"a")"), "NodeNames: expected a list"},
      {"/prioritize", WithPod(R"("NodeNames":["a",2])"), "NodeNames[1]"},
      {"/filter", WithPod(R"("Nodes":[])"), "Nodes: expected a NodeList"},
      {"/filter", WithPod(R"("Nodes":{"items":[{}]})"),
       "Nodes.items[0].metadata.name"},
      {"/explain", R"({"Pod":{"spec":{"priority":[]}}})", "spec.priority"},
      {"/simulate", R"({"drain":["free"]})", "drain: unknown field (known: "},
      {"/simulate", R"({"taints":[{"node":"free"}]})",
       "taints[0].node: unknown field"},
      {"/audit", R"({"scope":{"namspace":"a"}})",
       "scope.namspace: unknown field"},
      {"/page/manifest", "{apiVersion: v1, kind: Secret}", "no Pod"},
      {"/page/manifest", "{kind: Node, metadata: {name: a}}",
       "from 1 to 10 workloads"},
      {"/bind", R"({"PodName":"a"})", "Node is required"},
      {"/bind", R"({"PodName":"a","Node":"n","PodUID":1})",
       "PodUID: expected a string"},
      {"/preempt", WithPod(), "NodeNameToVictims is required"},
      {"/preempt", WithPod(R"("NodeNameToMetaVictims":{"n":{"Pods":[{}]}})"),
       "NodeNameToMetaVictims[n].Pods[0].UID"},
      {"/preempt",
       WithPod(R"("NodeNameToVictims":{"n":{"NumPDBViolations":0.5}})"),
       "NumPDBViolations: expected an integer"},
  };
  for (const Case& c : cases) {
    const HttpResponse response = Post(c.path, c.body);
    EXPECT_EQ(response.status, 400) << c.cause;
    EXPECT_THAT(response.body, HasSubstr(c.cause));
  }
}

TEST_F(RoutesTest, UnknownPathsAndWrongMethodsAreRefused) {
  EXPECT_EQ(Get("/nothing").status, 404);
  EXPECT_EQ(Post("/livez", "").status, 405);
  const HttpResponse response = Get("/bind");
  EXPECT_EQ(response.status, 405);
  EXPECT_EQ(response.headers, (HttpHeaders{{"Allow", "POST"}}));
}

TEST_F(RoutesTest, TheHealthListenerServesNothingElse) {
  const HttpHandler health = HealthHandler(backend_);
  for (const char* path : {"/livez", "/readyz", "/metrics"}) {
    EXPECT_EQ(Call(health, {"GET", path}).status, 200) << path;
  }
  for (const char* path : {"/filter", "/bind", "/explain", "/audit", "/"}) {
    EXPECT_EQ(Call(health, {"POST", path}).status, 404) << path;
  }
}

TEST_F(RoutesTest, OtherSitesAreKeptOut) {
  const std::pair<std::string, std::string> host = {"Host", "localhost:8888"};
  const std::vector<std::pair<HttpHeaders, int>> cases = {
      {{host}, 200},
      {{{"host", "127.0.0.1:8888"}}, 200},
      {{{"Host", "[::1]"}}, 200},
      {{host, {"Origin", "http://localhost:8888"}}, 200},
      {{host, {"Sec-Fetch-Site", "same-origin"}}, 200},
      {{{"Host", "rebound.example:8888"}}, 403},
      {{{"Host", "127.0.0.1.example"}}, 403},
      {{{"Host", "localhost.example"}}, 403},
      {{host, {"Origin", "http://localhost:3000"}}, 403},
      {{host, {"Origin", "null"}}, 403},
      {{host, {"Sec-Fetch-Site", "same-site"}}, 403},
      {{host, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Dest", "document"}},
       403},
  };
  for (const auto& [headers, status] : cases) {
    EXPECT_EQ(Post("/explain", WithPod(), headers).status, status)
        << testing::PrintToString(headers);
  }
}

TEST_F(RoutesTest, NotEvenThePageMayCallTheSchedulersVerbs) {
  for (const char* path : {"/filter", "/prioritize", "/bind", "/preempt"}) {
    EXPECT_EQ(Post(path, "{}", {{"Sec-Fetch-Site", "same-origin"}}).status, 403)
        << path;
  }
}

TEST_F(RoutesTest, ABusyWorkerRefusesQuestionsButDelaysNoWebhook) {
  std::promise<void> started;
  std::promise<void> release;
  const auto block = [&started,
                      released = release.get_future().share()](View&) {
    started.set_value();
    released.wait();
  };
  backend_.Ask({}, block, nullptr);
  started.get_future().wait();
  for (size_t i = 0; i < Worker::kMaxWaiting; ++i) {
    backend_.Ask(
        {}, [](View&) {}, [](const absl::Status& error) { FAIL() << error; });
  }
  EXPECT_EQ(Post("/explain", WithPod()).status, 429);
  EXPECT_EQ(Post("/filter", WithPod(R"("NodeNames":["free"])")).status, 200);
  release.set_value();
}

TEST_F(RoutesTest, MetricsShowRequestsAndTheExtendersOwnFigures) {
  Post("/filter", WithPod(R"("NodeNames":["free","full"])"));
  const std::string text = Get("/metrics").body;
  for (const char* line : {
           "lodestone_request_duration_seconds_count{verb=\"filter\"} 1",
           "lodestone_rejections_total{rule=\"NodeResourcesFit\"} 1",
           "# TYPE lodestone_binds_total counter",
           "# TYPE lodestone_open_reservations gauge",
           "lodestone_objects{kind=\"Node\"} 4",
           "lodestone_index_placed_pods 1",
           "lodestone_ready 1",
           "lodestone_build_info{version=\"1.2.3\"} 1",
       }) {
    EXPECT_THAT(text, HasSubstr(absl::StrCat("\n", line, "\n")));
  }
}

}  // namespace
}  // namespace lodestone
