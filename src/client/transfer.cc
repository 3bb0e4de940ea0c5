#include "client/transfer.h"

#include <glog/logging.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"
#include "client/proxy.h"
#include "client/url.h"
#include "client/wire.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

using CurlLong = long;  // NOLINT(google-runtime-int): libcurl's own type.

constexpr CurlLong kConnectTimeoutSeconds = 10;
constexpr CurlLong kKeepAliveSeconds = 15;
constexpr CurlLong kStreamBufferBytes = CurlLong{64} << 10;
constexpr absl::Duration kMaxRetryAfter = absl::Minutes(1);

bool IsSuccess(int http_status) { return http_status / 100 == 2; }

// The switch that every Kubernetes client has, for proxies that break HTTP/2.
bool Http2Disabled() {
  static const bool kDisabled = !EnvironmentVariable("DISABLE_HTTP2").empty();
  return kDisabled;
}

// That of $SSL_CERT_FILE, or else where one of the common distributions keeps
// its CAs. Empty if there is none.
const std::string& SystemAuthorityFile() {
  static const auto& file = *new auto([] {
    std::string named = EnvironmentVariable("SSL_CERT_FILE");
    for (const char* path : {"/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
      if (named.empty() && access(path, R_OK) == 0) named = path;
    }
    return named;
  }());
  return file;
}

// `pem` must outlive `easy`.
void SetPem(CURL* easy, CURLoption option, const std::string& pem) {
  curl_blob blob = {.data = const_cast<char*>(pem.data()),
                    .len = pem.size(),
                    .flags = CURL_BLOB_NOCOPY};
  curl_easy_setopt(easy, option, &blob);
}

}  // namespace

Transfer::Transfer(CURLM* multi, const Credentials& credentials,
                   IdentityPtr identity, const Request& request,
                   Receiver receiver)
    : multi_(multi),
      easy_(curl_easy_init()),
      server_(credentials.server),
      identity_(std::move(identity)),
      receiver_(std::move(receiver)) {
  CHECK(easy_ != nullptr) << "out of memory";
  curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(easy_, CURLOPT_TIMEOUT_MS,
                   CurlLong{absl::ToInt64Milliseconds(absl::Ceil(
                       credentials.request_timeout, absl::Milliseconds(1)))});
  curl_easy_setopt(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy_, CURLOPT_TCP_KEEPIDLE, kKeepAliveSeconds);
  curl_easy_setopt(easy_, CURLOPT_TCP_KEEPINTVL, kKeepAliveSeconds);
  curl_easy_setopt(easy_, CURLOPT_PREREQFUNCTION, &OnSend);
  curl_easy_setopt(easy_, CURLOPT_PREREQDATA, this);
  curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, &OnBytes);
  curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
  // Without TLS there is no telling what the server speaks until it replies.
  const bool tls = absl::StartsWith(server_, "https:");
  const bool multiplex = tls && !receiver_ && !Http2Disabled();
  curl_easy_setopt(easy_, CURLOPT_HTTP_VERSION,
                   multiplex ? CurlLong{CURL_HTTP_VERSION_2TLS}
                             : CurlLong{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(easy_, CURLOPT_PIPEWAIT, multiplex ? 1L : 0L);
  if (receiver_) {
    curl_easy_setopt(easy_, CURLOPT_BUFFERSIZE, kStreamBufferBytes);
  }
  Route(credentials, request.path);
  if (tls) Secure(credentials);

  curl_easy_setopt(easy_, CURLOPT_USERAGENT, "lodestone");
  AddHeader("Accept: " + request.accept);
  if (!credentials.as_user.empty())
    AddHeader("Impersonate-User: " + credentials.as_user);
  for (const std::string& group : credentials.as_groups)
    AddHeader("Impersonate-Group: " + group);
  if (!request.body.empty()) {
    AddHeader("Content-Type: " + request.content_type);
    curl_easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy_, CURLOPT_COPYPOSTFIELDS, request.body.c_str());
  }
  curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, headers_);
  curl_multi_add_handle(multi_, easy_);
}

Transfer::~Transfer() {
  curl_multi_remove_handle(multi_, easy_);
  curl_easy_cleanup(easy_);
  curl_slist_free_all(headers_);
  curl_slist_free_all(connect_to_);
}

void Transfer::Route(const Credentials& credentials, const std::string& path) {
  const Url server = ParseUrl(server_).value_or(Url{});
  std::string base = server_;
  if (!credentials.tls_server_name.empty()) {
    // libcurl verifies the URL's host, so that is where the name must go.
    const std::string address = absl::StrCat(server.host, ":", server.port);
    base = absl::StrCat(server.scheme, "://",
                        HostForUrl(credentials.tls_server_name), ":",
                        server.port, server.path);
    connect_to_ = curl_slist_append(nullptr, ("::" + address).c_str());
    curl_easy_setopt(easy_, CURLOPT_CONNECT_TO, connect_to_);
    AddHeader("Host: " + address);
  }
  curl_easy_setopt(easy_, CURLOPT_URL, (base + path).c_str());
  curl_easy_setopt(easy_, CURLOPT_PATH_AS_IS, 1L);

  // libcurl's own rules for the environment and the default port are not
  // kubectl's. With kubectl, a SOCKS proxy also resolves the name.
  const std::string proxy = credentials.proxy_url.empty()
                                ? ProxyFromEnvironment(server)
                                : credentials.proxy_url;
  curl_easy_setopt(
      easy_, CURLOPT_PROXY,
      absl::StrReplaceAll(proxy, {{"socks5://", "socks5h://"}}).c_str());
  curl_easy_setopt(easy_, CURLOPT_NOPROXY, "");
  if (absl::StartsWith(proxy, "http://"))
    curl_easy_setopt(easy_, CURLOPT_PROXYPORT, 80L);
}

// Secrets are set only here, so they never travel over plain HTTP.
void Transfer::Secure(const Credentials& credentials) {
  curl_easy_setopt(easy_, CURLOPT_SSLVERSION,
                   CurlLong{CURL_SSLVERSION_TLSv1_2});
  if (credentials.insecure_skip_tls_verify) {
    curl_easy_setopt(easy_, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy_, CURLOPT_SSL_VERIFYHOST, 0L);
  } else if (!identity_->authority.empty()) {
    SetPem(easy_, CURLOPT_CAINFO_BLOB, identity_->authority);
    // Otherwise the system's roots would be trusted as well.
    curl_easy_setopt(easy_, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy_, CURLOPT_CAPATH, nullptr);
  } else if (!SystemAuthorityFile().empty()) {
    curl_easy_setopt(easy_, CURLOPT_CAINFO, SystemAuthorityFile().c_str());
  }
  if (!identity_->certificate.empty()) {
    SetPem(easy_, CURLOPT_SSLCERT_BLOB, identity_->certificate);
    SetPem(easy_, CURLOPT_SSLKEY_BLOB, identity_->key);
  }
  if (!identity_->token.empty()) {
    AddHeader("Authorization: Bearer " + identity_->token);
  }
}

void Transfer::AddHeader(const std::string& header) {
  headers_ = curl_slist_append(headers_, header.c_str());
}

int Transfer::HttpStatus() const {
  CurlLong status = 0;
  curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

int Transfer::OnSend(void* self, char* /*unused*/, char* /*unused*/,
                     int /*unused*/, int /*unused*/) {
  ++static_cast<Transfer*>(self)->reply_.sends;
  return CURL_PREREQFUNC_OK;
}

size_t Transfer::OnBytes(char* data, size_t /*unused*/, size_t size,
                         void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  if (transfer.reply_.status.ok()) {
    transfer.reply_.status = transfer.Receive({data, size});
  }
  return transfer.reply_.status.ok() ? size : 0;
}

absl::Status Transfer::Receive(absl::string_view bytes) {
  if (receiver_ && IsSuccess(HttpStatus())) return receiver_(bytes);
  if (reply_.body.size() > kMaxObjectBytes) {
    return absl::DataLossError("the API server sent an oversized reply");
  }
  reply_.body.append(bytes.data(), bytes.size());
  return absl::OkStatus();
}

Reply Transfer::Finish(CURLcode result) {
  reply_.http_status = HttpStatus();
  if (reply_.http_status != 0 && !IsSuccess(reply_.http_status)) {
    reply_.status = ErrorOfReply(reply_.http_status, reply_.body);
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &seconds);
    reply_.retry_after = std::clamp(absl::Seconds(seconds),
                                    absl::ZeroDuration(), kMaxRetryAfter);
  } else if (reply_.status.ok() && result != CURLE_OK) {
    reply_.status = absl::UnavailableError(absl::StrCat(
        server_, ": ",
        error_[0] != '\0' ? error_.data() : curl_easy_strerror(result)));
  }
  return std::move(reply_);
}

}  // namespace lodestone
