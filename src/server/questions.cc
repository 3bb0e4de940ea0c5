#include "server/questions.h"

#include <google/protobuf/descriptor.h>

#include <string>

#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "model/decode.h"
#include "model/encode.h"
#include "model/manifest.h"
#include "placement/insight.h"
#include "server/webhook_args.h"

namespace lodestone {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

const FieldDescriptor* FindField(const Descriptor& type,
                                 absl::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (absl::EqualsIgnoreCase(key, field->json_name()) ||
        absl::EqualsIgnoreCase(key, field->name())) {
      return field;
    }
  }
  return nullptr;
}

// A mistyped what-if must not pass for one that changes nothing. Kubernetes'
// own messages are not checked: they hold only the fields that Lodestone reads.
absl::Status CheckKeys(JsonValue value, const Descriptor& type) {
  if (type.file() != v1::SimulateRequest::descriptor()->file()) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(value.ForEachElement(
      [&](JsonValue element) { return CheckKeys(element, type); }));
  return value.ForEachMember([&](absl::string_view key, JsonValue member) {
    const FieldDescriptor* field = FindField(type, key);
    if (field == nullptr) {
      return Invalid(type.name(), " has no field \"", key, "\"");
    }
    const Descriptor* inner = field->message_type();
    return inner == nullptr ? absl::OkStatus() : CheckKeys(member, *inner);
  });
}

template <typename Request, UnknownFields kUnknown>
absl::StatusOr<Request> ReadRequest(JsonValue body) {
  Request request;
  RETURN_IF_ERROR(Decode(body, request));
  if (kUnknown == UnknownFields::kReject) {
    RETURN_IF_ERROR(CheckKeys(body, *Request::descriptor()));
  }
  return request;
}

absl::StatusOr<v1::ExplainRequest> ReadManifestRequest(absl::string_view text) {
  v1::ExplainRequest request;
  const auto add = [&](absl::string_view kind, JsonValue object) {
    v1::Workload workload;
    const absl::StatusOr<bool> found = ReadWorkload(kind, object, workload);
    if (!found.value_or(false)) return found.status();
    if (request.has_manifest()) {
      return Invalid("give one workload at a time");
    }
    request.mutable_manifest()->Swap(&workload);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ReadManifestText(text, "manifest", add));
  if (request.has_manifest()) return request;
  return Invalid(
      "manifest: no Pod, Deployment, ReplicaSet, StatefulSet, DaemonSet or "
      "Job");
}

template <typename Request, typename Response>
HttpResponse Answer(Extender& extender,
                    absl::StatusOr<Response> (*ask)(Extender&, const Request&),
                    const absl::StatusOr<Request>& request) {
  if (!request.ok()) return HttpResponse::Error(request.status());
  const absl::StatusOr<Response> response = ask(extender, *request);
  return response.ok() ? HttpResponse::Json(EncodeJson(*response))
                       : HttpResponse::Error(response.status());
}

}  // namespace

HttpResponse HandleExplain(Extender& extender, absl::string_view body) {
  // Lenient, so that the body of a filter call can be explained as it is.
  return Answer(
      extender, &ExplainPod,
      ReadArgs(JsonDocument::Parse(body),
               &ReadRequest<v1::ExplainRequest, UnknownFields::kIgnore>));
}

HttpResponse HandleSimulate(Extender& extender, absl::string_view body) {
  return Answer(
      extender, &Simulate,
      ReadArgs(JsonDocument::Parse(body),
               &ReadRequest<v1::SimulateRequest, UnknownFields::kReject>));
}

HttpResponse HandleAudit(Extender& extender, absl::string_view body) {
  return Answer(
      extender, &Audit,
      ReadArgs(JsonDocument::Parse(body.empty() ? "{}" : body),
               &ReadRequest<v1::AuditRequest, UnknownFields::kReject>));
}

HttpResponse HandleExplainManifest(Extender& extender, absl::string_view text) {
  return Answer(extender, &ExplainPod, ReadManifestRequest(text));
}

}  // namespace lodestone
