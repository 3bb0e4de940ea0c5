#include "insight/simulate/manifest_set.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "google/protobuf/message.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/helm.h"
#include "kube/manifest.h"
#include "kube/read_workload.h"
#include "kube/redact.h"
#include "kube/snapshot_file.h"
#include "model/kind.h"
#include "model/labels.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

constexpr size_t kMaxWarnings = 20;

bool NamesAnyOf(JsonValue list,
                std::initializer_list<absl::string_view> names) {
  return std::ranges::any_of(list.Elements(), [&](JsonValue each) {
    const absl::string_view name = each.text().substr(0, each.text().find('/'));
    return name == "*" || std::ranges::count(names, name) > 0;
  });
}

// Whether it is an admission webhook or policy that can change or refuse a pod,
// or what a pod needs.
bool AdmitsPods(absl::string_view kind, JsonValue object) {
  if (!absl::StartsWith(kind, "Mutating") &&
      !absl::StartsWith(kind, "Validating"))
    return false;
  if (!absl::EndsWith(kind, "WebhookConfiguration")) return true;
  for (const JsonValue webhook : object["webhooks"].Elements()) {
    for (const JsonValue rule : webhook["rules"].Elements()) {
      if (NamesAnyOf(rule["apiGroups"], {"apps", "batch"}) ||
          (NamesAnyOf(rule["apiGroups"], {""}) &&
           NamesAnyOf(rule["resources"],
                      {"pods", "bindings", "replicationcontrollers",
                       "persistentvolumeclaims", "serviceaccounts"})))
        return true;
    }
  }
  return false;
}

// The API groups of custom kinds that neither make pods nor bear on them.
constexpr auto kHarmlessGroups =
    std::to_array<absl::string_view>({"cert-manager.io",
                                      "trust.cert-manager.io",
                                      "external-secrets.io",
                                      "secrets-store.csi.x-k8s.io",
                                      "secrets.hashicorp.com",
                                      "bitnami.com",
                                      "networking.istio.io",
                                      "security.istio.io",
                                      "telemetry.istio.io",
                                      "policy.linkerd.io",
                                      "linkerd.io",
                                      "traefik.io",
                                      "traefik.containo.us",
                                      "projectcontour.io",
                                      "configuration.konghq.com",
                                      "route.openshift.io",
                                      "networking.gke.io",
                                      "monitoring.googleapis.com",
                                      "projectcalico.org",
                                      "crd.projectcalico.org",
                                      "metallb.io"});
// The same for single kinds of other groups.
constexpr auto kHarmlessKinds = std::to_array<absl::string_view>(
    {"ServiceMonitor.monitoring.coreos.com",
     "PodMonitor.monitoring.coreos.com",
     "Probe.monitoring.coreos.com",
     "PrometheusRule.monitoring.coreos.com",
     "ScrapeConfig.monitoring.coreos.com",
     "AlertmanagerConfig.monitoring.coreos.com",
     "VMServiceScrape.operator.victoriametrics.com",
     "VMPodScrape.operator.victoriametrics.com",
     "VMRule.operator.victoriametrics.com",
     "GrafanaDashboard.grafana.integreatly.org",
     "GrafanaDatasource.grafana.integreatly.org",
     "CiliumNetworkPolicy.cilium.io",
     "CiliumClusterwideNetworkPolicy.cilium.io",
     "BackendConfig.cloud.google.com",
     "TargetGroupBinding.elbv2.k8s.aws",
     "IngressClassParams.elbv2.k8s.aws",
     "TriggerAuthentication.keda.sh",
     "TrainingRuntime.trainer.kubeflow.org",
     "ClusterTrainingRuntime.trainer.kubeflow.org",
     "AnalysisTemplate.argoproj.io",
     "AppProject.argoproj.io"});

bool IsHarmlessCustomKind(absl::string_view kind) {
  return std::ranges::count(kHarmlessKinds, kind) > 0 ||
         std::ranges::count(kHarmlessGroups, kind.substr(kind.find('.') + 1)) >
             0;
}

absl::Status AddObject(Kind kind, JsonValue object, ManifestSet& set) {
  const std::unique_ptr<google::protobuf::Message> message = NewMessage(kind);
  RETURN_IF_ERROR(DecodeObject(kind, object, *message));
  if (kind == Kind::kNode) {
    set.nodes.push_back(static_cast<const k8s::Node&>(*message));
    return absl::OkStatus();
  }
  const std::string hook(
      FindAnnotation(MetadataOf(*message), kHelmHookAnnotation));
  Redact(kind, *message);
  if (!hook.empty())
    (*MetadataOf(*message)
          .mutable_annotations())[std::string(kHelmHookAnnotation)] = hook;
  set.objects.push_back(
      EncodeJson(*message, {.api_version = InfoOf(kind).api_version,
                            .kind = InfoOf(kind).short_name()}));
  set.applied.emplace(kind, MetadataOf(*message).name());
  return absl::OkStatus();
}

absl::Status CheckWorkloads(const std::vector<WorkloadManifest>& read,
                            absl::string_view ns) {
  for (const WorkloadManifest& each : read)
    RETURN_IF_ERROR(Blueprint::Of(each.workload, ns).status());
  return absl::OkStatus();
}

absl::Status Add(absl::string_view kind, JsonValue object,
                 const Warn& unknown_field, ManifestSet& set) {
  k8s::ObjectMeta metadata;
  RETURN_IF_ERROR(At("metadata", Decode(object["metadata"], metadata)));
  if (!set.selector.Matches(Labels::From(metadata.labels())))
    return absl::OkStatus();
  if (!HelmPhaseOf(metadata, false) && !HelmPhaseOf(metadata, true)) {
    set.harmless.emplace("Helm's hooks for tests, deletion or rollback");
    return absl::OkStatus();
  }
  if (IsHarmlessCustomKind(kind)) {
    set.harmless.emplace(kind);
    return absl::OkStatus();
  }
  const std::string name = absl::StrCat(kind, " ", Quoted(metadata.name()));
  auto read = At(name, ReadWorkloads(kind, object, unknown_field));
  const absl::Status status =
      read.ok() ? CheckWorkloads(*read, set.ns) : read.status();
  const bool custom = absl::StrContains(kind, '.');
  // What looks like a pod template in an unknown kind may be only part of one.
  if (!custom || IsKnownCustomKind(kind)) RETURN_IF_ERROR(status);
  if (!status.ok() || read->empty()) {
    if (const std::optional<Kind> known = KindNamed(kind);
        known && known != Kind::kAutoscalerStatus)
      return AddObject(*known, object, set);
    (custom || AdmitsPods(kind, object) ? set.passed_over : set.harmless)
        .emplace(kind);
    return absl::OkStatus();
  }
  const std::string& own = metadata.namespace_();
  if (!set.ns.empty() && !own.empty() && own != set.ns)
    return Invalid(name, " is in the namespace ", Quoted(own), ", but -n says ",
                   Quoted(set.ns));
  for (WorkloadManifest& each : *read) {
    set.workloads.push_back(std::move(each.workload));
    set.sources.push_back({std::string(kind),
                           custom ? "" : JsonWriter().Value(object).Take(),
                           JsonWriter().Value(each.pod_template).Take()});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ManifestSet::Read(absl::string_view text,
                               absl::string_view source) {
  const Warn warn = [&](size_t offset, absl::string_view message) {
    if (warnings.size() < kMaxWarnings)
      warnings.emplace_back(
          Locate(ErrorAt(offset, message), text, source).message());
  };
  const Warn unknown_field = [&](size_t offset, absl::string_view message) {
    has_unknown_fields = true;
    warn(offset, message);
  };
  return ReadManifest(
      text,
      [&](absl::string_view kind, JsonValue object) {
        return Add(kind, object, unknown_field, *this);
      },
      warn);
}

absl::Status ManifestSet::CheckNotEmpty() const {
  const bool has_pools = std::ranges::any_of(applied, [](const auto& each) {
    return each.first == Kind::kNodeGroup || each.first == Kind::kNodePool;
  });
  if (!workloads.empty() || !nodes.empty() || has_pools)
    return absl::OkStatus();
  std::set<std::string> others = passed_over;
  others.insert(harmless.begin(), harmless.end());
  if (!objects.empty())
    others.insert(Several(std::ssize(objects), "object") + " for pods to use");
  return Invalid("holds no Pod, Deployment or other workload",
                 selector.requirements.empty() ? "" : " that -l matches",
                 others.empty() ? "" : ", only ", absl::StrJoin(others, ", "));
}

void ManifestSet::WriteTo(v1::SimulateRequest& request) const {
  request.mutable_workloads()->Add(workloads.begin(), workloads.end());
  request.mutable_add_nodes()->Add(nodes.begin(), nodes.end());
  request.mutable_objects()->Add(objects.begin(), objects.end());
  for (const std::string& kind : passed_over)
    AddNotJudged(kind,
                 absl::StrCat("What comes of the kind ", kind,
                              ", which was passed over."),
                 request);
  if (!has_unknown_fields) return;
  // What was not read may be a misspelt rule.
  for (const std::string& warning : warnings)
    AddNotJudged("unknown-fields", warning, request);
  if (warnings.empty())
    AddNotJudged("unknown-fields",
                 "The fields of the manifests that Lodestone does not know.",
                 request);
}

}  // namespace lodestone
