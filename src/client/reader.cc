#include "client/reader.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/clock.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "client/authenticator.h"
#include "client/exchange.h"
#include "client/json_wire.h"
#include "client/url.h"

namespace lodestone {
namespace {

std::string PathOf(Kind kind) {
  std::string path = CollectionPath(kind) + "?";
  if (kind == Kind::kPod) {
    absl::StrAppend(
        &path, "fieldSelector=", PercentEncoded("status.phase!=Failed"), "&");
  }
  if (kind == Kind::kAutoscalerStatus)
    absl::StrAppend(&path, "fieldSelector=metadata.name%3D",
                    kAutoscalerStatusName, "&");
  return path;
}

}  // namespace

Reader::Reader(ApiClient& client, Kind kind)
    : Reader(client, kind, PathOf(kind)) {}

Reader::Reader(ApiClient& client, Kind kind, std::string path)
    : client_(client),
      kind_(kind),
      path_(std::move(path)),
      multi_(curl_multi_init()) {}

absl::StatusOr<std::string> Reader::List(int page_size, absl::Duration silence,
                                         BytesVisitor visit) {
  constexpr int kMaxRefusals = 3;
  constexpr absl::Duration kMinRetryDelay = absl::Milliseconds(250);
  // No resourceVersion: that makes the list consistent.
  const std::string first_page = absl::StrCat("limit=", page_size);
  std::string query = first_page;
  for (int refusals = 0;;) {
    ListReader page;
    JsonListReader json(kind_);
    const Reply reply =
        Get(RequestFor(query), silence, [&](absl::string_view bytes) {
          return in_json_ ? json.Feed(bytes) : page.Feed(bytes, visit);
        });
    // Such a page has given no item, so the list can go on from where it is.
    if ((reply.http_status == 429 || reply.http_status >= 500) &&
        ++refusals <= kMaxRefusals) {
      Sleep(std::max(reply.retry_after, kMinRetryDelay * refusals));
      continue;
    }
    RETURN_IF_ERROR(reply.status);
    RETURN_IF_ERROR(in_json_ ? json.Finish(visit) : page.Finish());
    const std::string& token =
        in_json_ ? json.continue_token() : page.continue_token();
    if (token.empty())
      return in_json_ ? json.resource_version() : page.resource_version();
    query = absl::StrCat(first_page, "&continue=", PercentEncoded(token));
    refusals = 0;
  }
}

absl::Status Reader::Watch(const std::string& version, absl::Duration timeout,
                           absl::Duration silence, BytesVisitor receive) {
  watching_ = true;
  const absl::Cleanup ended = [this] { watching_ = false; };
  JsonWatchReader json(kind_);
  const auto translate = [&](absl::string_view bytes) {
    return in_json_ ? json.Feed(bytes, receive) : receive(bytes);
  };
  return Get(RequestFor(absl::StrCat(
                 "watch=true&allowWatchBookmarks=true&timeoutSeconds=",
                 absl::ToInt64Seconds(timeout),
                 "&resourceVersion=", PercentEncoded(version))),
             silence, translate)
      .status;
}

absl::StatusOr<Version> Reader::ServerVersion(absl::Duration silence) {
  constexpr size_t kMaxBytes = 1 << 16;
  std::string body;
  const Reply reply =
      Get({.path = "/version", .accept = "application/json"}, silence,
          [&](absl::string_view bytes) {
            absl::StrAppend(&body, bytes.substr(0, kMaxBytes - body.size()));
            return absl::OkStatus();
          });
  if (reply.http_status != 403 && reply.http_status != 404)
    RETURN_IF_ERROR(At("cannot read the version", reply.status));
  return ParseServerVersion(body);
}

void Reader::Sleep(absl::Duration duration) {
  const Uptime end = UptimeNow() + duration;
  while (!cancelled_ && UptimeNow() < end) {
    curl_multi_poll(multi_.get(), nullptr, 0, MillisecondsUntil(end), nullptr);
    // Clears libcurl's timers, which would cut every later poll short.
    int running = 0;
    curl_multi_perform(multi_.get(), &running);
  }
}

void Reader::Interrupt() {
  interrupted_ = true;
  curl_multi_wakeup(multi_.get());
}

void Reader::Cancel() {
  cancelled_ = true;
  curl_multi_wakeup(multi_.get());
}

Request Reader::RequestFor(const std::string& query) const {
  return {.path = path_ + query,
          .accept = std::string(in_json_ ? "application/json" : kProtobufType)};
}

Reply Reader::Get(const Request& request, absl::Duration silence,
                  BytesVisitor receive) {
  retry_after_ = absl::ZeroDuration();
  for (bool repeated = false;; repeated = true) {
    const absl::StatusOr<IdentityPtr> identity = AwaitIdentity();
    if (!identity.ok()) return {.status = identity.status()};
    Reply reply = GetAs(*identity, request, silence, receive);
    retry_after_ = reply.retry_after;
    if (reply.http_status != 401 ||
        !client_.authenticator().Rejected(*identity) || repeated) {
      return reply;
    }
  }
}

Reply Reader::GetAs(const IdentityPtr& identity, const Request& request,
                    absl::Duration silence, BytesVisitor receive) {
  Uptime deadline = UptimeNow() + silence;
  Transfer transfer(multi_.get(), client_.credentials(), identity, request,
                    [&](absl::string_view bytes) {
                      if (cancelled_) return absl::CancelledError("stopping");
                      absl::Status status = receive(bytes);
                      deadline = UptimeNow() + silence;
                      return status;
                    });
  while (!cancelled_) {
    if (watching_ && interrupted_.exchange(false))
      return {.status = Interrupted()};
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) {
      return transfer.Finish(done->data.result);
    }
    if (UptimeNow() >= deadline) {
      return {.status = absl::UnavailableError(absl::StrCat(
                  client_.credentials().server, " has been silent for ",
                  absl::FormatDuration(silence)))};
    }
    curl_multi_poll(multi_.get(), nullptr, 0, MillisecondsUntil(deadline),
                    nullptr);
  }
  return {.status = absl::CancelledError("stopping")};
}

absl::StatusOr<IdentityPtr> Reader::AwaitIdentity() {
  while (!cancelled_) {
    absl::StatusOr<IdentityPtr> identity = client_.authenticator().Poll();
    if (!identity.ok() || *identity != nullptr) return identity;
    Sleep(Authenticator::kPollInterval);
  }
  return absl::CancelledError("stopping");
}

}  // namespace lodestone
