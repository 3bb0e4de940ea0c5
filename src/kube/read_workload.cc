#include "kube/read_workload.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "codec/number.h"
#include "k8s/workloads.pb.h"
#include "kube/manifest.h"
#include "kube/operators.h"
#include "kube/pod_security.h"
#include "kube/schema.h"
#include "kube/template_digest.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"

namespace lodestone {
namespace {

constexpr absl::string_view kArgoRollout = "Rollout.argoproj.io";

absl::Status ReadBuiltIn(Kind kind, JsonValue object, WorkloadManifest& read) {
  const bool cron = kind == Kind::kCronJob;
  const JsonValue body = cron ? object["spec"]["jobTemplate"] : object;
  read.pod_template = kind == Kind::kPod ? body : body["spec"]["template"];
  RETURN_IF_ERROR(Decode(body, *FieldFor(kind, read.workload)));
  return cron ? Decode(object["metadata"],
                       *read.workload.mutable_job()->mutable_metadata())
              : absl::OkStatus();
}

// Its strategies come down to a Deployment's.
absl::Status ReadArgoRollout(JsonValue object, k8s::ReplicaSet& to) {
  RETURN_IF_ERROR(Decode(object["metadata"], *to.mutable_metadata()));
  RETURN_IF_ERROR(InField("spec", Decode(object["spec"], *to.mutable_spec())));
  const JsonValue strategy = object["spec"]["strategy"];
  k8s::RollingUpdate& rolling =
      *to.mutable_spec()->mutable_strategy()->mutable_rollingupdate();
  if (!strategy["blueGreen"].is_null())
    return DecodeText("{maxSurge: 100%, maxUnavailable: 0}", rolling);
  return InField("spec.strategy.canary", Decode(strategy["canary"], rolling));
}

// A pod template somewhere in a custom resource.
struct Found {
  JsonValue pod_template;
  std::string path;
  // The key or name that tells it from the resource's others.
  std::string role;
  int64_t pods = 1;
};

// The counts on the way to a template multiply, as a JobSet's replicas and its
// Jobs' parallelism do.
void FindTemplates(JsonValue value, Found so_far, std::vector<Found>& found) {
  if (value["spec"]["containers"].type() == JsonType::kArray) {
    so_far.pod_template = value;
    found.push_back(std::move(so_far));
    return;
  }
  const auto count = [&](absl::string_view key, int64_t otherwise) {
    return std::clamp<int64_t>(
        ParseYamlInteger(value[key].text()).value_or(otherwise), 0,
        std::numeric_limits<int32_t>::max());
  };
  for (const int64_t factor :
       {count("replicas", 1),
        std::min(count("parallelism", 1),
                 count("completions", count("parallelism", 1)))}) {
    so_far.pods = std::min<int64_t>(so_far.pods * factor,
                                    std::numeric_limits<int32_t>::max());
  }
  for (const auto& [key, member] : value.Members()) {
    if (member.is_scalar()) continue;
    Found inner = so_far;
    absl::StrAppend(&inner.path, ".", KeyInMessage(key));
    if (key != "spec" && key != "template") inner.role = std::string(key);
    FindTemplates(member, std::move(inner), found);
  }
  for (int i = 0; const JsonValue element : value.Elements()) {
    Found inner = so_far;
    absl::StrAppend(&inner.path, "[", i, "]");
    inner.role = element["name"].is_scalar()
                     ? std::string(element["name"].text())
                     : absl::StrCat(inner.role, "-", i);
    FindTemplates(element, std::move(inner), found);
    ++i;
  }
}

absl::StatusOr<std::vector<WorkloadManifest>> ReadThroughOperator(
    absl::string_view kind, JsonValue object) {
  ASSIGN_OR_RETURN(const std::vector<OperatorsWorkload> made,
                   WorkloadsOfOperator(kind, object));
  std::vector<WorkloadManifest> all;
  for (const OperatorsWorkload& each : made) {
    const absl::StatusOr<JsonDocument> parsed =
        JsonDocument::Parse(each.manifest);
    if (!parsed.ok())
      return ErrorAt(object.offset(), "spec: is nested too deeply");
    WorkloadManifest& read = all.emplace_back();
    read.source =
        std::make_shared<JsonDocument>(JsonDocument::CopyOf(parsed->root()));
    // The error's own offset is not in the user's file.
    if (const absl::Status status =
            ReadBuiltIn(each.kind, read.source->root(), read);
        !status.ok())
      return ErrorAt(object.offset(),
                     absl::StrCat("in the ", InfoOf(each.kind).name,
                                  " that is made of it: ", status.message()));
    read.workload.set_custom_kind(std::string(kind));
    if (each.kind == Kind::kStatefulSet)
      *read.workload.mutable_pod_security() =
          CheckPodSecurity(read.pod_template);
    if (each.not_judged.empty()) continue;
    read.workload.add_not_judged(each.not_judged);
    read.workload.add_not_judged_checks(std::string(kind));
  }
  return all;
}

absl::StatusOr<std::vector<WorkloadManifest>> ReadCustom(
    absl::string_view kind, JsonValue object, const Warn& unknown_field) {
  std::vector<Found> templates;
  FindTemplates(object["spec"], {.path = "spec"}, templates);
  std::vector<WorkloadManifest> all;

  for (const Found& found : templates) {
    // Only its own definition says what else an unknown kind allows.
    if (IsKnownCustomKind(kind))
      RETURN_IF_ERROR(InField(
          found.path,
          CheckFields("PodTemplateSpec", found.pod_template, unknown_field)));
    if (HasKnownOperator(kind)) continue;
    WorkloadManifest& read =
        all.emplace_back(WorkloadManifest{.pod_template = found.pod_template});
    read.workload.set_custom_kind(std::string(kind));
    // Other controllers may add a securityContext.
    if (IsKnownCustomKind(kind))
      *read.workload.mutable_pod_security() =
          CheckPodSecurity(found.pod_template);
    if (kind == kArgoRollout) {
      RETURN_IF_ERROR(
          ReadArgoRollout(object, *read.workload.mutable_deployment()));
      break;
    }
    k8s::Job& job = *read.workload.mutable_job();
    RETURN_IF_ERROR(Decode(object["metadata"], *job.mutable_metadata()));
    if (!found.role.empty())
      absl::StrAppend(
          job.mutable_metadata()->mutable_name(),
          job.metadata().name().empty()
              ? absl::StripSuffix(job.metadata().generatename(), "-")
              : "",
          "-", absl::AsciiStrToLower(found.role));
    job.mutable_spec()->set_parallelism(static_cast<int32_t>(found.pods));
    RETURN_IF_ERROR(InField(
        found.path,
        Decode(found.pod_template, *job.mutable_spec()->mutable_template_())));
  }
  if (HasKnownOperator(kind)) return ReadThroughOperator(kind, object);
  return all;
}

}  // namespace

google::protobuf::Message* FieldFor(Kind kind, v1::Workload& workload) {
  switch (kind) {
    case Kind::kPod:
      return workload.mutable_pod();
    case Kind::kDeployment:
      return workload.mutable_deployment();
    case Kind::kReplicaSet:
      return workload.mutable_replica_set();
    case Kind::kReplicationController:
      return workload.mutable_replication_controller();
    case Kind::kStatefulSet:
      return workload.mutable_stateful_set();
    case Kind::kDaemonSet:
      return workload.mutable_daemon_set();
    case Kind::kJob:
    case Kind::kCronJob:
      return workload.mutable_job();
    default:
      return nullptr;
  }
}

bool IsKnownCustomKind(absl::string_view kind) {
  return HasKnownOperator(kind) || kind == kArgoRollout ||
         kind == "JobSet.jobset.x-k8s.io" ||
         absl::EndsWith(kind, "Job.kubeflow.org");
}

absl::StatusOr<std::vector<WorkloadManifest>> ReadWorkloads(
    absl::string_view kind, JsonValue object, const Warn& unknown_field) {
  if (absl::StrContains(kind, '.'))
    return ReadCustom(kind, object, unknown_field);
  RETURN_IF_ERROR(CheckFields(kind, object, unknown_field));
  std::vector<WorkloadManifest> all(1);
  const std::optional<Kind> known = KindNamed(kind);
  const absl::string_view version = object["apiVersion"].text();
  if (known && FieldFor(*known, all[0].workload)) {
    if (!version.empty() && version != InfoOf(*known).api_version)
      return ErrorAt(
          object["apiVersion"].offset(),
          absl::StrCat("apiVersion: expected ", InfoOf(*known).api_version,
                       ", got ", Quoted(version)));
    RETURN_IF_ERROR(ReadBuiltIn(*known, object, all[0]));
    all[0].workload.set_template_digest(TemplateDigest(all[0].pod_template));
    // A CronJob is read as a Job, but has nothing to do with a Job of its name.
    if (known != Kind::kCronJob)
      all[0].workload.set_normalized_digest(
          NormalizedDigest(all[0].pod_template));
    *all[0].workload.mutable_pod_security() =
        CheckPodSecurity(all[0].pod_template);
    return all;
  }
  // All other kinds of these groups make pods, so this one is misspelt.
  if ((version == "apps/v1" || version == "batch/v1") &&
      kind != "ControllerRevision") {
    return ErrorAt(object["kind"].offset(),
                   absl::StrCat(version, " has no kind ", Quoted(kind)));
  }
  all.clear();
  return all;
}

}  // namespace lodestone
