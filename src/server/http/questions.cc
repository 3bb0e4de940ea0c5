#include "server/http/questions.h"

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "insight/insight.h"
#include "insight/workloads/manifest_set.h"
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

absl::StatusOr<v1::ExplainResponse> ExplainText(View& view,
                                                const absl::string_view& text) {
  ManifestSet manifests;
  RETURN_IF_ERROR(ReadText(text, "manifest", [&](absl::string_view utf8) {
    return manifests.Read(utf8, "manifest");
  }));
  manifests.nodes.clear();
  RETURN_IF_ERROR(At("manifest", manifests.CheckNotEmpty(), " "));
  if (manifests.workloads.size() > 1)
    return Invalid("manifest: give one workload at a time");
  v1::ExplainRequest request;
  *request.mutable_manifest() = std::move(manifests.workloads.front());
  request.mutable_objects()->Add(manifests.objects.begin(),
                                 manifests.objects.end());
  ASSIGN_OR_RETURN(v1::ExplainResponse response, ExplainPod(view, request));
  response.mutable_notes()->Add(manifests.warnings.begin(),
                                manifests.warnings.end());
  if (!manifests.passed_over.empty()) response.add_notes(manifests.Note());
  return response;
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

HttpResponse HandleRebalance(View& view, absl::string_view body) {
  return Answer(view, &Rebalance,
                ReadArgs(JsonDocument::Parse(body.empty() ? "{}" : body),
                         &ReadRequest<v1::RebalanceRequest>));
}

HttpResponse HandleExplainManifest(View& view, absl::string_view text) {
  return Answer<absl::string_view>(view, &ExplainText, text);
}

}  // namespace lodestone
