#include "client/api_client.h"

#include <curl/curl.h>
#include <glog/logging.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/authenticator.h"
#include "glog/logging.h"

namespace lodestone {

absl::StatusOr<std::unique_ptr<ApiClient>> ApiClient::Create(
    Credentials credentials) {
  static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kInitialized != CURLE_OK) {
    return absl::InternalError(curl_easy_strerror(kInitialized));
  }
  // These go into headers.
  for (const std::string& name :
       {credentials.as_user, absl::StrJoin(credentials.as_groups, ",")}) {
    if (std::ranges::any_of(name, absl::ascii_iscntrl))
      return Invalid("cannot act as ", Quoted(name),
                     ": it has a control character");
  }
  if (credentials.as_user.empty() && !credentials.as_groups.empty())
    return Invalid("acting as a group needs a user too: add --as");
  std::signal(SIGPIPE, SIG_IGN);
  LOG_IF(WARNING, credentials.insecure_skip_tls_verify)
      << credentials.origin << " sets insecure-skip-tls-verify: anyone between "
      << "here and " << credentials.server << " can pose as the API server";

  auto client = absl::WrapUnique(new ApiClient(std::move(credentials)));
  const absl::StatusOr<IdentityPtr> identity = client->authenticator().Await();
  if (identity.ok()) return client;
  return absl::UnauthenticatedError(absl::StrCat(
      client->credentials().origin, ": ", identity.status().message()));
}

ApiClient::ApiClient(Credentials credentials)
    : credentials_(std::move(credentials)),
      authenticator_(std::make_unique<Authenticator>(credentials_)) {}

ApiClient::~ApiClient() = default;

}  // namespace lodestone
