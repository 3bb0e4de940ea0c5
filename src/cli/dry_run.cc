#include "cli/dry_run.h"

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/exchange.h"
#include "client/url.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "kube/read_workload.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// The API server itself gives up after one.
constexpr absl::Duration kDryRunTimeout = absl::Minutes(2);

// A pod as a controller makes it. Of `workload`, only a StatefulSet's claim
// templates are read.
std::string PodFor(JsonValue pod_template, const Blueprint& workload) {
  JsonWriter json;
  json.BeginObject().Member("apiVersion", "v1").Member("kind", "Pod");
  json.Key("metadata")
      .BeginObject()
      .Member("generateName", workload.metadata().name() + "-");
  for (const char* key : {"labels", "annotations"})
    json.Key(key).Value(pod_template["metadata"][key]);
  json.EndObject().Key("spec").BeginObject();
  for (const auto& [key, value] : pod_template["spec"].Members()) {
    if (key != "volumes") json.Key(key).Value(value);
  }
  std::set<absl::string_view> claims;
  json.Key("volumes").BeginArray();
  for (const auto& claim :
       workload.workload().stateful_set().spec().volumeclaimtemplates()) {
    const std::string& name = claim.metadata().name();
    claims.insert(name);
    json.BeginObject()
        .Member("name", name)
        .Key("persistentVolumeClaim")
        .BeginObject()
        .Member("claimName", absl::StrCat(name, "-", workload.NameOf(0)))
        .EndObject()
        .EndObject();
  }
  for (const JsonValue volume : pod_template["spec"]["volumes"].Elements()) {
    if (!claims.contains(volume["name"].text())) json.Value(volume);
  }
  return json.EndArray().EndObject().EndObject().Take();
}

// The server's default of one replica would hide that the manifest names none.
void ForgetReplicas(v1::Workload& workload) {
  if (workload.has_deployment())
    workload.mutable_deployment()->mutable_spec()->clear_replicas();
  if (workload.has_replica_set())
    workload.mutable_replica_set()->mutable_spec()->clear_replicas();
  if (workload.has_stateful_set())
    workload.mutable_stateful_set()->mutable_spec()->clear_replicas();
  if (workload.has_replication_controller())
    workload.mutable_replication_controller()->mutable_spec()->clear_replicas();
}

class DryRun {
 public:
  DryRun(ApiClient& client, const ManifestSet& manifests,
         const Blueprint& blueprint, v1::Workload& workload)
      : client_(client),
        manifests_(manifests),
        blueprint_(blueprint),
        workload_(workload) {}

  absl::Status Run(const ManifestSet::Source& source) {
    const std::optional<Kind> kind = KindNamed(source.kind);
    if (!kind || kind == Kind::kPod) {
      ASSIGN_OR_RETURN(const JsonDocument written,
                       JsonDocument::Parse(source.pod_template));
      return SendPod(written.root());
    }
    const Reply reply = SendWorkload(*kind, source.object);
    if (GivesNoVerdict(reply)) return absl::OkStatus();
    RETURN_IF_ERROR(reply.status);
    ASSIGN_OR_RETURN(const JsonDocument stored,
                     JsonDocument::Parse(reply.body));
    ASSIGN_OR_RETURN(std::vector<WorkloadManifest> read,
                     ReadWorkloads(source.kind, stored.root(),
                                   [](size_t, absl::string_view) {}));
    read.front().workload.set_template_digest(workload_.template_digest());
    read.front().workload.set_normalized_digest(workload_.normalized_digest());
    workload_ = std::move(read.front().workload);
    if (!blueprint_.replicas()) ForgetReplicas(workload_);
    return SendPod(read.front().pod_template);
  }

 private:
  // `name` is empty for a new object.
  Reply Send(Request request, Kind kind, absl::string_view name = "") {
    request.path = absl::StrCat(CollectionPath(kind, blueprint_.ns().view()),
                                name.empty() ? "" : "/", PercentEncoded(name),
                                "?dryRun=All&fieldValidation=Strict");
    request.accept = "application/json";
    return Exchange(client_, request, kDryRunTimeout);
  }

  Reply SendWorkload(Kind kind, const std::string& object) {
    Reply created = Send({.method = "POST", .body = object}, kind);
    // A quota on the number of objects is checked before the name is.
    if (!absl::IsAborted(created.status) &&
        !absl::IsPermissionDenied(created.status))
      return created;
    // A stored Job has a generated selector, which its manifest would erase.
    Reply updated = Send(
        kind == Kind::kJob
            ? Request{.method = "PATCH",
                      .content_type = "application/strategic-merge-patch+json",
                      .body = object}
            : Request{.method = "PUT", .body = object},
        kind, blueprint_.metadata().name());
    return updated.status.ok() || absl::IsAborted(created.status) ? updated
                                                                  : created;
  }

  absl::Status SendPod(JsonValue pod_template) {
    for (const auto& [kind, name] : manifests_.applied) {
      if (kind != Kind::kLimitRange && kind != Kind::kRuntimeClass &&
          kind != Kind::kPriorityClass)
        continue;
      LeaveUnjudged(absl::StrCat("the ", InfoOf(kind).name, " ", name,
                                 " is not applied yet"));
      return absl::OkStatus();
    }
    const Reply reply =
        Send({.method = "POST", .body = PodFor(pod_template, blueprint_)},
             Kind::kPod);
    if (reply.status.ok())
      return DecodeText(reply.body, *workload_.mutable_admitted_pod());
    if (GivesNoVerdict(reply)) return absl::OkStatus();
    const bool may_not_ask =
        absl::StrContains(reply.status.message(), "cannot create resource");
    if (may_not_ask || (reply.http_status != 400 && reply.http_status != 403 &&
                        reply.http_status != 422))
      return reply.status;
    workload_.set_refusal(std::string(
        absl::StripPrefix(reply.status.message(),
                          absl::StrCat("HTTP ", reply.http_status, ": "))));
    return absl::OkStatus();
  }

  // Whether a refusal may not hold once all the manifests are applied, and old
  // pods have gone. The API server gives its reason only in words.
  bool GivesNoVerdict(const Reply& reply) {
    const absl::string_view words = reply.status.message();
    if (absl::StrContains(words, "exceeded quota"))
      return LeaveUnjudged("a ResourceQuota is full now");
    for (const auto& [kind, name] : manifests_.applied) {
      // A Service often has the name of the ServiceAccount, and no pod needs
      // one.
      if (kind != Kind::kService &&
          absl::StrContains(words, absl::StrCat("\"", name, "\" not found")))
        return LeaveUnjudged(absl::StrCat("the ", InfoOf(kind).name, " ", name,
                                          " is not applied yet"));
    }
    return false;
  }

  bool LeaveUnjudged(absl::string_view why) {
    AddNotJudged(
        "webhooks",
        absl::StrCat(
            "What webhooks do to the pod. The dry run could not tell, as ", why,
            "."),
        workload_);
    return true;
  }

  ApiClient& client_;
  const ManifestSet& manifests_;
  const Blueprint& blueprint_;
  v1::Workload& workload_;
};

}  // namespace

absl::Status DryRunOnServer(ApiClient& client,
                            absl::string_view default_namespace,
                            ManifestSet& manifests) {
  for (size_t i = 0; i < manifests.workloads.size(); ++i) {
    v1::Workload& workload = manifests.workloads[i];
    ASSIGN_OR_RETURN(const Blueprint blueprint,
                     Blueprint::Of(workload, default_namespace));
    RETURN_IF_ERROR(
        At(absl::StrCat("the dry run of the ", blueprint.kind_name(), " ",
                        Quoted(blueprint.FullName())),
           DryRun(client, manifests, blueprint, workload)
               .Run(manifests.sources[i])));
  }
  return absl::OkStatus();
}

}  // namespace lodestone
