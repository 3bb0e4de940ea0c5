#include "server/http/questions.h"

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "insight/insight.h"
#include "insight/outcome.h"
#include "insight/simulate/manifest_set.h"
#include "server/http/webhook_args.h"

namespace lodestone {
namespace {

// Each is answered for every node.
constexpr size_t kMaxPastedWorkloads = 10;

// Strict unless there is a reason: a mistyped what-if must not pass for one
// that changes nothing.
template <typename Request, UnknownFields kUnknown = UnknownFields::kRejectOwn>
absl::StatusOr<Request> ReadRequest(JsonValue body) {
  Request request;
  RETURN_IF_ERROR(Decode(body, request, kUnknown));
  return request;
}

void AddNotesOnReading(const ManifestSet& manifests,
                       v1::ExplainResponse& response) {
  if (!manifests.has_unknown_fields)
    response.mutable_notes()->Add(manifests.warnings.begin(),
                                  manifests.warnings.end());
  if (!manifests.nodes.empty())
    response.add_notes(
        "The manifest's nodes were left out. `lodestone simulate -f` adds "
        "them.");
}

absl::StatusOr<v1::Explanations> ExplainText(View& view,
                                             const absl::string_view& text) {
  ManifestSet manifests;
  RETURN_IF_ERROR(ReadText(text, "manifest", [&](absl::string_view utf8) {
    return manifests.Read(utf8, "manifest");
  }));
  RETURN_IF_ERROR(At("manifest", manifests.CheckNotEmpty(), " "));
  if (manifests.workloads.empty() ||
      manifests.workloads.size() > kMaxPastedWorkloads)
    return Invalid("manifest: give from 1 to ", kMaxPastedWorkloads,
                   " workloads, or use `lodestone simulate -f`");
  v1::SimulateRequest request;
  manifests.WriteTo(request);
  request.clear_add_nodes();
  request.mutable_explain();
  ASSIGN_OR_RETURN(v1::SimulateResponse response, Simulate(view, request));
  v1::Explanations explanations;
  explanations.set_version_note(response.version_note());
  explanations.mutable_items()->Swap(response.mutable_explanations());
  for (v1::ExplainResponse& item : *explanations.mutable_items()) {
    AddNotesOnReading(manifests, item);
    AddVerdict(VerdictNamed(item.verdict()), explanations);
  }
  return explanations;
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
  return HandleExplainOn(view, body, "");
}

HttpResponse HandleExplainOn(View& view, absl::string_view body,
                             absl::string_view node) {
  // Lenient, so that the body of a filter call can be explained as it is.
  absl::StatusOr<v1::ExplainRequest> request =
      ReadArgs(JsonDocument::Parse(body),
               &ReadRequest<v1::ExplainRequest, UnknownFields::kIgnore>);
  if (request.ok() && !node.empty() && request->node() != node)
    request = Invalid(
        "only the pods that bear on one node were kept: add --node ", node);
  return Answer(view, &ExplainPod, request);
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
