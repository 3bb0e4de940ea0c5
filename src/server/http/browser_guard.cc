#include "server/http/browser_guard.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/address.h"

namespace lodestone {
namespace {

// Whether no DNS server has a say in where `host`, perhaps with a port, leads.
bool CannotBeRebound(absl::string_view host) {
  if (!absl::EndsWith(host, "]")) host = host.substr(0, host.rfind(':'));
  return host.empty() || IsIpLiteral(host) ||
         absl::EqualsIgnoreCase(host, "localhost");
}

bool IsLinkToPage(const HttpRequest& request) {
  return request.method == "GET" && request.path == "/" &&
         request.Header("Sec-Fetch-Dest") == "document";
}

}  // namespace

absl::Status CheckSameSite(const HttpRequest& request) {
  const absl::string_view host = request.Header("Host");
  // Over TLS, the browser's check of the certificate stops a rebound name.
  if (request.loopback && !request.tls && !CannotBeRebound(host)) {
    return absl::PermissionDeniedError(
        "lodestone: on loopback, Host must be localhost or an IP address");
  }
  const absl::string_view origin = request.Header("Origin");
  const absl::string_view site = request.Header("Sec-Fetch-Site");
  const bool other_origin =
      !origin.empty() &&
      !absl::EqualsIgnoreCase(
          origin, absl::StrCat(request.tls ? "https://" : "http://", host));
  // "same-site" includes the other ports of localhost.
  const bool other_site =
      !site.empty() && site != "same-origin" && site != "none";
  if (other_origin || (other_site && !IsLinkToPage(request))) {
    return absl::PermissionDeniedError(
        "lodestone: requests from other sites are refused");
  }
  return absl::OkStatus();
}

absl::Status CheckNotBrowser(const HttpRequest& request) {
  if (request.Header("Origin").empty() &&
      request.Header("Sec-Fetch-Site").empty()) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "lodestone: the scheduler's verbs cannot be called from a browser");
}

}  // namespace lodestone
