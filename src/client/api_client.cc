#include "client/api_client.h"

#include <curl/curl.h>
#include <glog/logging.h>

#include <csignal>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/authenticator.h"

namespace lodestone {

absl::StatusOr<std::unique_ptr<ApiClient>> ApiClient::Create(
    Credentials credentials) {
  static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kInitialized != CURLE_OK) {
    return absl::InternalError(curl_easy_strerror(kInitialized));
  }
  std::signal(SIGPIPE, SIG_IGN);
  LOG_IF(WARNING, credentials.insecure_skip_tls_verify)
      << credentials.origin << " sets insecure-skip-tls-verify: anyone between "
      << "here and " << credentials.server << " can pose as the API server";

  auto client = absl::WrapUnique(new ApiClient(std::move(credentials)));
  while (true) {
    const absl::StatusOr<IdentityPtr> identity = client->authenticator().Poll();
    if (!identity.ok()) {
      return absl::UnauthenticatedError(absl::StrCat(
          client->credentials().origin, ": ", identity.status().message()));
    }
    if (*identity != nullptr) return client;
    absl::SleepFor(Authenticator::kPollInterval);
  }
}

ApiClient::ApiClient(Credentials credentials)
    : credentials_(std::move(credentials)),
      authenticator_(std::make_unique<Authenticator>(credentials_)) {}

ApiClient::~ApiClient() = default;

}  // namespace lodestone
