#include "client/authenticator.h"

#include <glog/logging.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text_file.h"
#include "client/authority.h"
#include "client/exec_plugin.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

constexpr absl::Duration kRereadInterval = absl::Minutes(1);
constexpr absl::Duration kExpiryMargin = absl::Minutes(1);
constexpr absl::Duration kMinFetchInterval = absl::Seconds(1);

bool HasFiles(const Credentials& credentials) {
  return !credentials.token_file.empty() ||
         !credentials.client_certificate_file.empty() ||
         !credentials.client_key_file.empty();
}

absl::StatusOr<std::string> FileOr(const std::string& path,
                                   const std::string& value) {
  if (path.empty()) return value;
  const absl::StatusOr<std::string> content = ReadFile(path);
  if (!content.ok()) {
    return absl::UnauthenticatedError(content.status().message());
  }
  const absl::string_view stripped = absl::StripAsciiWhitespace(*content);
  if (stripped.empty()) return absl::UnauthenticatedError(path + " is empty");
  return std::string(stripped);
}

// Empty if there is no file, or it cannot be used just now.
std::string RereadAuthority(const Credentials& credentials) {
  if (credentials.certificate_authority_file.empty()) return "";
  const absl::StatusOr<std::string> pem =
      ReadAuthority(credentials.certificate_authority_file);
  LOG_IF(WARNING, !pem.ok()) << "keeping the present certificate authority: "
                             << pem.status().message();
  return pem.value_or("");
}

}  // namespace

Authenticator::Authenticator(const Credentials& credentials, Clock clock)
    : credentials_(credentials), clock_(std::move(clock)) {}

Authenticator::~Authenticator() { stopping_ = true; }

absl::StatusOr<IdentityPtr> Authenticator::Poll() {
  const Uptime now = clock_().uptime;
  const MutexLock lock(mutex_);
  if (!fetching_ && now >= refresh_at_ && now >= next_fetch_) {
    fetching_ = true;
    refresh_ = std::async(std::launch::async, [this] { Refresh(); });
  }
  if (now < usable_until_) return current_;
  if (!fetching_ && !failure_.ok()) return failure_;
  return nullptr;
}

bool Authenticator::Rejected(const IdentityPtr& identity) {
  if (!credentials_.exec && !HasFiles(credentials_)) return false;
  const MutexLock lock(mutex_);
  if (identity == current_) refresh_at_ = usable_until_ = kLongAgo;
  return true;
}

absl::StatusOr<Identity> Authenticator::Fetch() const {
  Identity identity;
  if (credentials_.exec) {
    ASSIGN_OR_RETURN(identity, RunExecPlugin(*credentials_.exec, stopping_));
  } else {
    const absl::StatusOr<std::string> token =
        FileOr(credentials_.token_file, credentials_.token);
    // As with kubectl, a token serves until the file beside it can be read.
    if (!token.ok() && credentials_.token.empty()) return token.status();
    identity.token = token.value_or(credentials_.token);
    ASSIGN_OR_RETURN(identity.certificate,
                     FileOr(credentials_.client_certificate_file,
                            credentials_.client_certificate));
    ASSIGN_OR_RETURN(identity.key, FileOr(credentials_.client_key_file,
                                          credentials_.client_key));
  }
  if (std::any_of(identity.token.begin(), identity.token.end(),
                  absl::ascii_iscntrl)) {
    return absl::UnauthenticatedError(
        "the token holds a line break or another control character");
  }
  identity.authority = RereadAuthority(credentials_);
  return identity;
}

void Authenticator::Refresh() {
  absl::StatusOr<Identity> identity = Fetch();
  const auto [wall, now] = clock_();
  const MutexLock lock(mutex_);
  fetching_ = false;
  next_fetch_ = now + kMinFetchInterval;
  failure_ = identity.status();
  if (!identity.ok()) {
    LOG_IF(WARNING, now < usable_until_ && !stopping_)
        << "keeping the present credentials: " << failure_.message();
    return;
  }
  if (identity->authority.empty()) {
    identity->authority =
        current_ ? current_->authority : credentials_.certificate_authority;
  }
  current_ = std::make_shared<const Identity>(*std::move(identity));
  // Clocks differ, so the server is the judge of one that comes expired.
  usable_until_ = std::max(now + (current_->expiry - wall), next_fetch_);
  refresh_at_ =
      credentials_.exec
          ? usable_until_ - std::min(kExpiryMargin, (usable_until_ - now) / 4)
          : now + kRereadInterval;
}

absl::StatusOr<IdentityPtr> Authenticator::Await() {
  while (true) {
    absl::StatusOr<IdentityPtr> identity = Poll();
    if (!identity.ok() || *identity != nullptr) return identity;
    absl::SleepFor(kPollInterval);
  }
}

}  // namespace lodestone
