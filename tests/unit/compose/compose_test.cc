#include "compose/compose.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "compose/values.h"
#include "k8s/workloads.pb.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Table = std::vector<std::pair<std::string, std::string>>;

absl::StatusOr<ConvertedStack> Convert(const std::string& docker,
                                       const std::string& rancher = "") {
  return ConvertCompose({"d", docker}, {"r", rancher},
                        {.ns = "shop", .variables = {{"TAG", "7"}}});
}

// The pod of a stack that has one service.
k8s::PodTemplateSpec PodOf(const absl::StatusOr<ConvertedStack>& stack) {
  k8s::ReplicaSet workload;
  EXPECT_EQ(DecodeText(stack.value().manifests, workload), absl::OkStatus());
  return workload.spec().template_();
}

TEST(ComposeTest, BothFormatsAndBothLabelFormsGiveTheSameDeployment) {
  const auto first = Convert(R"(
web:
  image: nginx:${TAG}
  ports: ["8080:80"]
  labels:
    tier: 1.10
    io.rancher.scheduler.affinity:container_label_ne: io.rancher.stack_service.name=$${stack_name}/$${service_name}
)",
                             "web: {scale: 3}");
  const auto second = Convert(R"(
version: '2'
services:
  web:
    image: nginx:7
    ports: [8080:80/tcp]
    labels:
    - tier=1.10
    - io.rancher.scheduler.affinity:container_label_ne=io.rancher.stack_service.name=${stack_name}/${service_name}
)",
                              "version: 2\nservices: {web: {scale: '3'}}");
  ASSERT_TRUE(first.ok() && second.ok()) << first.status() << second.status();
  EXPECT_EQ(first->manifests, second->manifests);
  EXPECT_THAT(first->notes, IsEmpty());
  EXPECT_EQ(first->manifests, R"(apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  selector:
    matchLabels:
      lodestone.scheduling/service: web
  template:
    metadata:
      labels:
        lodestone.scheduling/service: web
        tier: "1.10"
      annotations:
        io.rancher.scheduler.affinity/container_label_ne: io.rancher.stack_service.name=${stack_name}/${service_name}
        io.rancher.stack_service.name: web
    spec:
      containers:
      - name: web
        image: nginx:7
        ports:
        - hostPort: 8080
          containerPort: 80
          protocol: TCP
      schedulerName: lodestone
)");
}

TEST(ComposeTest, AGlobalServiceIsADaemonSetWithNodeAffinity) {
  const auto stack = Convert(R"(
agent:
  image: a
  labels:
    io.rancher.scheduler.affinity:host_label: disk=ssd, gpu, io.rancher.host.provider=aws
    io.rancher.scheduler.affinity:host_label_ne: edge,io.rancher.host.zone=b
    io.rancher.scheduler.affinity:container_label_ne: app=db
    io.rancher.scheduler.global: true
)",
                             "agent: {scale: 2}");
  ASSERT_TRUE(stack.ok()) << stack.status();
  EXPECT_THAT(stack->manifests, HasSubstr("kind: DaemonSet"));
  const k8s::PodTemplateSpec pod = PodOf(stack);
  EXPECT_EQ(
      EncodeJson(pod.spec()
                     .affinity()
                     .nodeaffinity()
                     .requiredduringschedulingignoredduringexecution()),
      R"({"nodeSelectorTerms":[{"matchExpressions":[)"
      R"({"key":"disk","operator":"In","values":["ssd"]},)"
      R"({"key":"gpu","operator":"Exists"},{"key":"edge","operator":"DoesNotExist"},)"
      R"({"key":"topology.kubernetes.io/zone","operator":"NotIn","values":["b"]}]}]})");
  EXPECT_EQ(pod.metadata().annotations().at(
                "io.rancher.scheduler.affinity/host_label"),
            "io.rancher.host.provider=aws");
  EXPECT_THAT(stack->notes,
              ElementsAre(HasSubstr("scale is not carried over"),
                          HasSubstr("provider=aws\" cannot be node affinity"),
                          HasSubstr("on topology.kubernetes.io/zone"),
                          HasSubstr("\"app=db\" is not carried over")));
}

TEST(ComposeTest, ARenamedServiceKeepsItsNameForRules) {
  const auto stack = Convert(
      "My_DB: {image: a, mem_reservation: 512m, milli_cpu_reservation: 250}");
  const k8s::PodTemplateSpec pod = PodOf(stack);
  EXPECT_EQ(pod.metadata().annotations().at("io.rancher.stack_service.name"),
            "My_DB");
  EXPECT_EQ(
      EncodeJson(pod.spec().containers(0)),
      R"({"name":"my-db","image":"a","resources":{"requests":{"cpu":"250m","memory":"512Mi"}}})");
  EXPECT_THAT(stack->notes,
              ElementsAre("d: My_DB: the workload is named my-db"));
}

TEST(ComposeTest, ListsWhateverIsNotCarriedOver) {
  const auto stack =
      Convert(R"(
version: "2"
volumes: {data: {}}
services:
  built: {build: .}
  web:
    image: a
    environment: {A: $UNSET}
    ports: [80]
    labels: {io.rancher.sidekicks: built, "a b": c, url: "http://a", io.rancher.scheduler.affinity:container: db}
)",
              "web: {health_check: {port: 80}}\ngone: {scale: 1}");
  ASSERT_TRUE(stack.ok()) << stack.status();
  EXPECT_THAT(
      stack->notes,
      ElementsAre("r: web: health_check is not carried over",
                  "d: volumes is not carried over",
                  HasSubstr("built: the service is not carried over"),
                  "d: web: environment is not carried over",
                  HasSubstr("gets no host port"), HasSubstr("no such key"),
                  HasSubstr("\"url\" is an annotation"),
                  HasSubstr("sidekick \"built\" is not in this pod"),
                  HasSubstr("generated names"), HasSubstr("r: gone: scale")));
}

TEST(ComposeTest, SidekicksShareAPodThatHasTheRulesOfAll) {
  const auto stack = Convert(R"(
web:
  image: web
  labels: {io.rancher.sidekicks: "logs, setup", app: web}
logs:
  image: logs
  labels:
    io.rancher.scheduler.affinity:container_label: app=web
    io.rancher.scheduler.affinity:host_label: io.rancher.host.os=Linux
setup:
  image: setup
  labels: {io.rancher.container.start_once: true}
)");
  ASSERT_TRUE(stack.ok()) << stack.status();
  EXPECT_THAT(stack->manifests, ::testing::Not(HasSubstr("---")));
  const k8s::PodTemplateSpec pod = PodOf(stack);
  EXPECT_EQ(pod.spec().containers(1).image(), "logs");
  EXPECT_EQ(pod.spec().initcontainers(0).image(), "setup");
  const auto& annotations = pod.metadata().annotations();
  EXPECT_EQ(annotations.at("io.rancher.scheduler.affinity/host_label"),
            "kubernetes.io/os=linux");
  EXPECT_FALSE(
      annotations.contains("io.rancher.scheduler.affinity/container_label"));
}

TEST(ComposeTest, ASidekickStaysApartWhereOnePodCouldNotKeepBothsRules) {
  const Table cases = {
      {"labels: {io.rancher.scheduler.affinity:host_label: disk=hdd}}",
       "break host_label"},
      {"labels: {io.rancher.scheduler.affinity:host_label_ne: disk}}",
       "break host_label"},
      {"labels: {io.rancher.scheduler.affinity:container_label_ne: app=web}}",
       "break container_label_ne"},
      {"labels: {io.rancher.scheduler.global: true}}",
       "only the sidekick is global"},
      {"labels: {app: logs}}", "labels \"app\" differ"},
      {"ports: ['81:80']}", "the same port"},
      {"}\nother: {image: c, labels: "
       "{io.rancher.scheduler.affinity:container_label: "
       "io.rancher.stack_service.name=s/logs}}",
       "a rule of \"other\" names it"},
  };
  for (const auto& [rest, why] : cases) {
    const auto stack = Convert(absl::StrCat(
        "web: {image: a, ports: ['80:80'], labels: {app: web, "
        "io.rancher.sidekicks: logs, io.rancher.scheduler.affinity:host_label: "
        "disk=ssd}}\nlogs: {image: b, ",
        rest));
    ASSERT_TRUE(stack.ok()) << stack.status();
    EXPECT_THAT(stack->notes, ElementsAre(HasSubstr(why)));
    EXPECT_THAT(stack->manifests, HasSubstr("---"));
  }
}

TEST(ComposeTest, OfDuplicateKeysTheLastCounts) {
  for (const char* text :
       {"web:\n  image: a\n  image: b",
        "{\"web\":\n{\"image\": \"a\",\n\"image\": \"b\"}}"}) {
    const auto stack = Convert(text);
    EXPECT_EQ(PodOf(stack).spec().containers(0).image(), "b");
    EXPECT_THAT(
        stack->notes,
        ElementsAre("d:3: duplicate key \"image\": the last value counts"));
  }
}

TEST(ComposeTest, ErrorsNameFileLineAndKey) {
  const Table cases = {
      {"", "d: no service has an image"},
      {"apiVersion: v1\nkind: Pod", "d:1: not a compose file"},
      {"web: nginx", "d:1: web: expected a service's settings"},
      {"web:\n  image: a:$V",
       "d:2: web: image: the environment variable V is not set"},
      {"a_b: {image: a}\na-b: {image: a}",
       "d:2: a-b: this and \"a_b\" would both be named a-b"},
      {"web: {image: a, scale: -1}", "web: scale: expected a whole number"},
      {"web:\n  image: a\n  ports:\n  - 1:2\n  - 1:3",
       "d:5: web: ports: host port 1 is used twice"},
      {"web:\n  image: a\n  labels:\n  - "
       "io.rancher.scheduler.affinity:host_lable=a=b",
       "d:4: web: labels: "},
      {"web: {image: a, labels: "
       "['io.rancher.scheduler.affinity:host_label=a!=b']}",
       "a!=b"},
      {"web: {image: a, labels: [io.rancher.scheduler.global=always]}",
       "expected true or false"},
  };
  for (const auto& [text, error] : cases) {
    EXPECT_THAT(Convert(text).status().ToString(), HasSubstr(error));
  }
  EXPECT_THAT(
      Convert("web: {image: a}", "web:\n  scale: many").status().ToString(),
      HasSubstr("r:2: web: scale: "));
}

TEST(ComposeValuesTest, ReadsPorts) {
  const Table cases = {
      {"53:53/udp", ":53:53/UDP"},
      {"127.0.0.1:1-2:11-12", "127.0.0.1:1:11/TCP 127.0.0.1:2:12/TCP"},
      {"[::1]:1:2", "::1:1:2/TCP"},
      {"127.0.0.1::2", ":0:2/TCP"},
      {"1-9:2", ":0:2/TCP"},
      {"1-3:1-2", "error"},
      {"65536:1", "error"},
      {"host:1:2", "error"},
      {"1/icmp", "error"},
      {"1-2000", "error"},
      {"", "error"},
  };
  const auto show = [](std::string* out, const ComposePort& port) {
    absl::StrAppend(out, port.host_ip, ":", port.host_port, ":",
                    port.container_port, "/", port.protocol);
  };
  for (const auto& [text, expected] : cases) {
    const auto ports = ParseComposePorts(text);
    EXPECT_EQ(ports.ok() ? absl::StrJoin(*ports, " ", show) : "error", expected)
        << text;
  }
}

TEST(ComposeValuesTest, InterpolatesVariables) {
  const Table cases = {
      {"$A-${A}", "1-1"},
      {"$$A $", "$A $"},
      {"${E:-x}${E-y}${U-z}", "xz"},
      {"$${stack_name}/${service_name}", "${stack_name}/${service_name}"},
      {"${U}", "error"},
      {"${E:?why}", "error"},
      {"${A", "error"},
      {"${}", "error"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(Interpolate(text, {{"A", "1"}, {"E", ""}}).value_or("error"),
              expected)
        << text;
  }
}

}  // namespace
}  // namespace lodestone
