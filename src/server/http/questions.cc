#include "server/http/questions.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "client/transfer.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "insight/insight.h"
#include "kube/manifest.h"
#include "kube/read_workload.h"
#include "server/http/webhook_args.h"

namespace lodestone {
namespace {

// Strict unless there is a reason: a mistyped what-if must not pass for one
// that changes nothing.
template <typename Request, UnknownFields kUnknown = UnknownFields::kRejectOwn>
absl::StatusOr<Request> ReadRequest(JsonValue body) {
  Request request;
  RETURN_IF_ERROR(Decode(body, request, kUnknown));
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
HttpResponse Answer(View& view,
                    absl::StatusOr<Response> (*ask)(View&, const Request&),
                    const absl::StatusOr<Request>& request) {
  if (!request.ok()) return HttpResponse::Error(request.status());
  const absl::StatusOr<Response> response = ask(view, *request);
  return response.ok() ? HttpResponse::Json(EncodeJson(*response))
                       : HttpResponse::Error(response.status());
}

}  // namespace

HttpResponse HandleExplain(View& view, absl::string_view body) {
  // Lenient, so that the body of a filter call can be explained as it is.
  return Answer(
      view, &ExplainPod,
      ReadArgs(JsonDocument::Parse(body),
               &ReadRequest<v1::ExplainRequest, UnknownFields::kIgnore>));
}

HttpResponse HandleSimulate(View& view, absl::string_view body) {
  return Answer(
      view, &Simulate,
      ReadArgs(JsonDocument::Parse(body), &ReadRequest<v1::SimulateRequest>));
}

HttpResponse HandleAudit(View& view, absl::string_view body) {
  return Answer(view, &Audit,
                ReadArgs(JsonDocument::Parse(body.empty() ? "{}" : body),
                         &ReadRequest<v1::AuditRequest>));
}

HttpResponse HandleExplainManifest(View& view, absl::string_view text) {
  return Answer(view, &ExplainPod, ReadManifestRequest(text));
}

}  // namespace lodestone
