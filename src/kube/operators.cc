#include "kube/operators.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "base/errors.h"
#include "codec/json_writer.h"

namespace lodestone {
namespace {

using Workloads = std::vector<OperatorsWorkload>;

// Of the StatefulSets of one resource.
constexpr int kMaxGroups = 1000;

std::string Json(JsonValue value) { return JsonWriter().Value(value).Take(); }
std::string JsonString(absl::string_view text) {
  return JsonWriter().String(text).Take();
}

// As a strategic merge patch: objects go by key, and containers by name.
void Merge(JsonValue base, JsonValue patch, JsonWriter& json) {
  const auto named_like = [](JsonValue item, JsonValue list) {
    for (const JsonValue other : list.Elements()) {
      if (other["name"].text() == item["name"].text()) return other;
    }
    return JsonValue();
  };
  if (base.type() == JsonType::kObject && patch.type() == base.type()) {
    json.BeginObject();
    for (const auto& [key, value] : base.Members()) {
      if (!value.is_null()) Merge(value, patch[key], json.Key(key));
    }
    for (const auto& [key, value] : patch.Members()) {
      if (base[key].is_null()) json.Key(key).Value(value);
    }
    json.EndObject();
  } else if (base.type() == JsonType::kArray && patch.type() == base.type() &&
             base.size() > 0 && !base.Elements()[0]["image"].is_null()) {
    json.BeginArray();
    for (const JsonValue item : base.Elements())
      Merge(item, named_like(item, patch), json);
    for (const JsonValue item : patch.Elements()) {
      if (named_like(item, base).is_null()) json.Value(item);
    }
    json.EndArray();
  } else {
    json.Value(patch.is_null() ? base : patch);
  }
}

// If either is nested too deeply to read, the result is no JSON.
std::string Merged(const std::string& base, const std::string& patch) {
  const absl::StatusOr<JsonDocument> a = JsonDocument::Parse(base);
  const absl::StatusOr<JsonDocument> b = JsonDocument::Parse(patch);
  if (!a.ok() || !b.ok()) return "?";
  JsonWriter json;
  Merge(a->root(), b->root(), json);
  return json.Take();
}

// `value` is the field `path`, which is 1 if it is absent.
absl::StatusOr<int> CountIn(JsonValue value, absl::string_view path, int least,
                            int most) {
  int count = 1;
  if (value.is_null() || (absl::SimpleAtoi(Json(value), &count) &&
                          count >= least && count <= most))
    return count;
  return ErrorAt(value.offset(), absl::StrCat(path, ": expected a number from ",
                                              least, " to ", most));
}

// `labels` select the pods, and are added to their template. `spec` has the
// other fields.
OperatorsWorkload StatefulSet(JsonValue object, absl::string_view name,
                              const std::string& labels,
                              const std::string& pod_template,
                              const std::string& spec) {
  const std::string common = absl::Substitute(
      R"({"podManagementPolicy":"Parallel","selector":{"matchLabels":$0},"template":$1})",
      labels,
      Merged(pod_template,
             absl::Substitute(R"({"metadata":{"labels":$0}})", labels)));
  return {
      Kind::kStatefulSet,
      absl::Substitute(R"({"metadata":{"name":$0,"namespace":$1},"spec":$2})",
                       JsonString(name), Json(object["metadata"]["namespace"]),
                       Merged(common, spec))};
}

// What sets Prometheus and Alertmanager apart.
struct Server {
  absl::string_view name;
  int port;
  // The resources that its container has unless the resource says otherwise.
  absl::string_view resources;
  bool has_shards;
};

std::string ContainerOf(absl::string_view name, absl::string_view resources,
                        absl::string_view ports = "[]") {
  return absl::Substitute(
      R"({"name":"$0","image":"$0","resources":$1,"ports":$2,"securityContext":)"
      R"({"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}})",
      name, resources, ports);
}

std::string TemplateOf(const Server& server, JsonValue spec) {
  // These are the operator's defaults.
  constexpr absl::string_view kReloader =
      R"({"requests":{"cpu":"10m","memory":"50Mi"},"limits":{"cpu":"10m","memory":"50Mi"}})";
  std::string containers = absl::StrCat(
      ContainerOf(
          server.name,
          Merged(std::string(server.resources), Json(spec["resources"])),
          absl::Substitute(R"([{"containerPort":$0}])", server.port)),
      ",", ContainerOf("config-reloader", kReloader));
  if (!spec["thanos"].is_null())
    absl::StrAppend(
        &containers, ",",
        ContainerOf("thanos-sidecar",
                    Merged("{}", Json(spec["thanos"]["resources"]))));
  JsonWriter given;
  given.BeginObject();
  for (const char* key :
       {"affinity", "containers", "hostNetwork", "initContainers",
        "nodeSelector", "priorityClassName", "schedulerName", "securityContext",
        "serviceAccountName", "tolerations", "topologySpreadConstraints",
        "volumes"})
    given.Key(key).Value(spec[key]);
  const std::string own = absl::Substitute(
      R"({"containers":[$0],"initContainers":[$1]})", containers,
      ContainerOf("init-config-reloader", kReloader));
  return absl::Substitute(R"({"metadata":$0,"spec":$1})",
                          Json(spec["podMetadata"]),
                          Merged(own, given.EndObject().Take()));
}

absl::StatusOr<Workloads> ServersOf(const Server& server, JsonValue object) {
  const JsonValue spec = object["spec"];
  const absl::string_view name = object["metadata"]["name"].text();
  const std::string stem = absl::StrCat(server.name, "-", name);
  ASSIGN_OR_RETURN(const int shards,
                   CountIn(server.has_shards ? spec["shards"] : JsonValue(),
                           "spec.shards", 0, kMaxGroups));
  ASSIGN_OR_RETURN(const int replicas,
                   CountIn(spec["replicas"], "spec.replicas", 0, INT32_MAX));
  const JsonValue storage = spec["storage"];
  const JsonValue claim = storage["volumeClaimTemplate"];
  // An emptyDir or an ephemeral volume takes precedence over the claim.
  const std::string claims =
      claim.is_null() || !storage["emptyDir"].is_null() ||
              !storage["ephemeral"].is_null()
          ? ""
          : Merged(
                absl::Substitute(
                    R"({"metadata":{"name":$0},"spec":{"accessModes":["ReadWriteOnce"]}})",
                    JsonString(stem + "-db")),
                Json(claim));
  const bool adds_selectors = std::ranges::any_of(
      spec["topologySpreadConstraints"].Elements(), [](JsonValue each) {
        return !each["additionalLabelSelectors"].is_null();
      });
  Workloads all;
  for (int shard = 0; shard < std::max(shards, 1); ++shard) {
    const std::string labels = absl::Substitute(
        R"({"app.kubernetes.io/name":"$0","app.kubernetes.io/instance":$1,)"
        R"("app.kubernetes.io/managed-by":"prometheus-operator","$0":$1$2})",
        server.name, JsonString(name),
        server.has_shards
            ? absl::Substitute(
                  R"(,"operator.prometheus.io/name":$0,"operator.prometheus.io/shard":"$1")",
                  JsonString(name), shard)
            : "");
    all.push_back(StatefulSet(
        object, shard == 0 ? stem : absl::StrCat(stem, "-shard-", shard),
        labels, TemplateOf(server, spec),
        absl::Substitute(
            R"({"replicas":$0,"podManagementPolicy":$1,"volumeClaimTemplates":[$2]})",
            replicas, Json(spec["podManagementPolicy"]), claims)));
    if (adds_selectors || !storage["ephemeral"].is_null() ||
        spec["shardingStrategy"]["mode"].text() == "Topology")
      all.back().not_judged =
          "What the operator makes of additionalLabelSelectors, "
          "storage.ephemeral or shards by topology.";
  }
  return all;
}

absl::StatusOr<Workloads> OfPrometheus(JsonValue object) {
  return ServersOf({"prometheus", 9090, "{}", true}, object);
}

absl::StatusOr<Workloads> OfAlertmanager(JsonValue object) {
  return ServersOf(
      {"alertmanager", 9093, R"({"requests":{"memory":"200Mi"}})", false},
      object);
}

// One StatefulSet has the leaders, and each leader has another for its workers.
absl::StatusOr<Workloads> OfLeaderWorkerSet(JsonValue object) {
  const JsonValue group = object["spec"]["leaderWorkerTemplate"];
  const absl::string_view name = object["metadata"]["name"].text();
  ASSIGN_OR_RETURN(
      const int replicas,
      CountIn(object["spec"]["replicas"], "spec.replicas", 0, kMaxGroups - 1));
  ASSIGN_OR_RETURN(
      const int size,
      CountIn(group["size"], "spec.leaderWorkerTemplate.size", 1, INT32_MAX));
  const auto labels = [&](absl::string_view key, int value) {
    return absl::Substitute(
        R"({"leaderworkerset.sigs.k8s.io/name":$0,"leaderworkerset.sigs.k8s.io/$1":"$2"})",
        JsonString(name), key, value);
  };
  const JsonValue leader = group["leaderTemplate"];
  Workloads all = {
      StatefulSet(object, name, labels("worker-index", 0),
                  Json(leader.is_null() ? group["workerTemplate"] : leader),
                  absl::Substitute(R"({"replicas":$0})", replicas))};
  for (int i = 0; i < replicas && size > 1; ++i)
    all.push_back(StatefulSet(
        object, absl::StrCat(name, "-", i), labels("group-index", i),
        Json(group["workerTemplate"]),
        absl::Substitute(R"({"replicas":$0,"ordinals":{"start":1}})",
                         size - 1)));
  for (const auto& [key, value] : object["metadata"]["annotations"].Members()) {
    if (absl::EndsWith(key, "exclusive-topology"))
      all.front().not_judged =
          "Whether each group finds a domain to itself, as exclusive-topology "
          "asks.";
  }
  return all;
}

// Its runtime has the template, and the TrainJob only overrides parts of it.
absl::StatusOr<Workloads> OfTrainJob(JsonValue object) {
  const JsonValue trainer = object["spec"]["trainer"];
  ASSIGN_OR_RETURN(
      const int nodes,
      CountIn(trainer["numNodes"], "spec.trainer.numNodes", 0, INT32_MAX));
  const std::string container = Merged(
      R"({"name":"node","image":"node"})",
      absl::Substitute(R"({"image":$0,"resources":$1})", Json(trainer["image"]),
                       Json(trainer["resourcesPerNode"])));
  return Workloads{
      {Kind::kJob,
       absl::Substitute(
           R"({"metadata":{"name":$0,"namespace":$1},"spec":{"parallelism":$2,)"
           R"("template":{"spec":{"restartPolicy":"Never","containers":[$3]}}}})",
           JsonString(
               absl::StrCat(object["metadata"]["name"].text(), "-node-0")),
           Json(object["metadata"]["namespace"]), nodes, container),
       "What the TrainJob's runtime and patches add to its pods, such as "
       "tolerations."}};
}

struct KnownOperator {
  absl::string_view kind;
  absl::StatusOr<Workloads> (*make)(JsonValue object);
};

constexpr auto kOperators = std::to_array<KnownOperator>({
    {"Prometheus.monitoring.coreos.com", OfPrometheus},
    {"Alertmanager.monitoring.coreos.com", OfAlertmanager},
    {"LeaderWorkerSet.leaderworkerset.x-k8s.io", OfLeaderWorkerSet},
    {"TrainJob.trainer.kubeflow.org", OfTrainJob},
});

}  // namespace

bool IsDefaultReloader(const k8s::Container& container) {
  const auto& requests = container.resources().requests();
  return absl::EndsWith(container.name(), "config-reloader") &&
         requests.contains("cpu") && requests.contains("memory") &&
         requests.at("cpu").string() == "10m" &&
         requests.at("memory").string() == "50Mi";
}

bool HasKnownOperator(absl::string_view kind) {
  return std::ranges::count(kOperators, kind, &KnownOperator::kind) > 0;
}

absl::StatusOr<Workloads> WorkloadsOfOperator(absl::string_view kind,
                                              JsonValue object) {
  return std::ranges::find(kOperators, kind, &KnownOperator::kind)
      ->make(object);
}

}  // namespace lodestone
