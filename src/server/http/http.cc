#include "server/http/http.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace lodestone {
namespace {

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    default:
      return 503;
  }
}

}  // namespace

absl::string_view HttpRequest::Header(absl::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return "";
}

HttpResponse HttpResponse::Json(std::string body) {
  return {.content_type = "application/json", .body = std::move(body)};
}

HttpResponse HttpResponse::Text(int status, absl::string_view line) {
  return {.status = status,
          .content_type = "text/plain; charset=utf-8",
          .body = Printable(line) + "\n"};
}

HttpResponse HttpResponse::Error(const absl::Status& error) {
  const absl::string_view cause =
      absl::StripPrefix(error.message(), "lodestone: ");
  return Text(HttpStatusOf(error.code()), absl::StrCat("lodestone: ", cause));
}

}  // namespace lodestone
