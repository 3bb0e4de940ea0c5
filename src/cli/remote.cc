#include "cli/remote.h"

#include <cstddef>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "client/authority.h"
#include "client/credentials.h"
#include "client/exchange.h"
#include "client/transfer.h"
#include "client/url.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"

namespace lodestone {
namespace {

// The server gives up on a question sooner, but may have others waiting.
constexpr absl::Duration kTimeout = absl::Minutes(10);
constexpr size_t kMaxAnswerBytes = size_t{1} << 30;

absl::StatusOr<std::string> BaseUrl(const RemoteFlags& flags) {
  std::string text(absl::StripSuffix(flags.url, "/"));
  if (!absl::StrContains(text, "://")) {
    text.insert(0, flags.has_tls() ? "https://" : "http://");
  }
  const std::optional<Url> url = ParseUrl(text);
  if (!url || url->has_user ||
      (url->scheme != "http" && url->scheme != "https")) {
    return Invalid("--server: expected a URL such as http://localhost:8888");
  }
  if (url->scheme == "http" && flags.has_tls()) {
    return Invalid("--server: the TLS flags need an https:// URL, not ",
                   Quoted(text));
  }
  return text;
}

absl::Status NotLodestone(absl::string_view url, absl::string_view problem) {
  return absl::UnavailableError(
      absl::StrCat(url, " does not answer as Lodestone does: ", problem,
                   "\nTo name a cluster, use --kubeconfig or --context."));
}

// Lodestone's own errors read as they would have locally.
absl::Status ErrorOf(const Reply& reply, absl::string_view url) {
  if (reply.http_status < 300) return reply.status;
  absl::string_view message = reply.status.message();
  if (!absl::ConsumePrefix(&message, absl::StrCat("HTTP ", reply.http_status,
                                                  ": lodestone: "))) {
    return NotLodestone(url, message);
  }
  return {reply.status.code(), message};
}

}  // namespace

absl::StatusOr<Remote> Remote::Open(const RemoteFlags& flags,
                                    absl::Duration timeout) {
  if (flags.certificate.empty() != flags.key.empty()) {
    return Invalid(
        "--client-certificate and --client-key must be given together");
  }
  Credentials credentials{.origin = "--client-certificate",
                          .tls_server_name = flags.tls_server_name,
                          .client_certificate_file = flags.certificate,
                          .client_key_file = flags.key,
                          .request_timeout = timeout};
  ASSIGN_OR_RETURN(credentials.server, BaseUrl(flags));
  if (!flags.authority.empty()) {
    ASSIGN_OR_RETURN(
        credentials.certificate_authority,
        At("--certificate-authority", ReadAuthority(flags.authority)));
  }
  ASSIGN_OR_RETURN(auto client, ApiClient::Create(std::move(credentials)));
  return Remote(std::move(client));
}

absl::Status Remote::CheckReady() {
  return Exchange(*client_, {.path = "/readyz", .accept = "text/plain"},
                  kTimeout)
      .status;
}

absl::Status Remote::Post(const std::string& path,
                          const google::protobuf::Message& request,
                          google::protobuf::Message& response) {
  const Credentials& credentials = client_->credentials();
  std::string body;
  const auto receive = [&](absl::string_view bytes) {
    absl::StrAppend(&body, bytes);
    return body.size() <= kMaxAnswerBytes
               ? absl::OkStatus()
               : NotLodestone(credentials.server, "the answer has no end");
  };
  RETURN_IF_ERROR(ErrorOf(Exchange(*client_,
                                   {.method = "POST",
                                    .path = path,
                                    .accept = "application/json",
                                    .body = EncodeJson(request)},
                                   kTimeout, receive),
                          credentials.server));
  const absl::StatusOr<JsonDocument> answer = JsonDocument::Parse(body);
  if (!answer.ok()) return NotLodestone(credentials.server, Quoted(body));
  if (answer->root()["verdict"].text().empty())
    return NotLodestone(
        credentials.server,
        absl::StrCat(Quoted(body), " has no verdict. Is it an older release?"));
  return At(credentials.server, Decode(answer->root(), response));
}

}  // namespace lodestone
