#include "server/http/shadow_routes.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "server/http/questions.h"
#include "shadow/report.h"

namespace lodestone {
namespace {

HttpResponse NotShadowing() {
  return HttpResponse::Error(
      absl::NotFoundError("this path is served only with --shadow"));
}

// As the client reached it. The header goes into a command, so only a plain one
// is believed.
std::string UrlOf(const HttpRequest& request) {
  const absl::string_view host = request.Header("Host");
  const bool is_plain = !host.empty() && std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == ':';
  });
  return absl::StrCat(request.tls ? "https://" : "http://",
                      is_plain ? host : "localhost:8888");
}

}  // namespace

void HandleShadowSummary(Backend& backend, HttpRequest&& request,
                         const Responder& respond) {
  if (!backend.shadow()) return respond(NotShadowing());
  respond({.content_type = "text/plain; charset=utf-8",
           .body = backend.shadow()->GetReport().Summary(UrlOf(request))});
}

void HandleReplay(Backend& backend, HttpRequest&& request,
                  const Responder& respond) {
  if (!backend.shadow()) return respond(NotShadowing());
  const auto kept = backend.shadow()->GetReport().kept;
  const std::vector<absl::string_view> parts =
      absl::StrSplit(request.path, '/');
  size_t number = 0;
  if (!absl::SimpleAtoi(parts[2], &number) || number < 1 ||
      number > kept.size())
    return respond(HttpResponse::Error(absl::NotFoundError(
        "no such disagreement is kept; /shadow lists them")));
  const auto& past = kept[number - 1];
  backend.Ask(
      request.abandoned,
      [past, body = std::move(request.body), respond](View& view) {
        respond(HandleExplainOn(
            view, body, past->has_every_pod() ? "" : past->node().view()));
      },
      [respond](const absl::Status& error) {
        respond(HttpResponse::Error(error));
      },
      past);
}

}  // namespace lodestone
