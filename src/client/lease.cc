#include "client/lease.h"

#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/exchange.h"
#include "client/url.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "glog/logging.h"
#include "model/selector.h"

namespace lodestone {
namespace {

constexpr absl::Duration kRequestTimeout = absl::Seconds(3);
constexpr absl::Duration kStandbyInterval = absl::Seconds(1);

std::string PathOf(const LeaseOptions& options, bool collection = false) {
  return absl::StrCat("/apis/coordination.k8s.io/v1/namespaces/",
                      PercentEncoded(options.ns), "/leases",
                      collection ? "" : "/" + PercentEncoded(options.name));
}

int64_t NumberOr(JsonValue value, int64_t otherwise) {
  return ParseInteger(value.text()).value_or(otherwise);
}

}  // namespace

absl::StatusOr<bool> IsHeldByHost(ApiClient& client, const LeaseOptions& lease,
                                  absl::string_view host) {
  const Reply reply =
      Exchange(client, {.path = PathOf(lease), .accept = "application/json"},
               kRequestTimeout);
  RETURN_IF_ERROR(reply.status);
  ASSIGN_OR_RETURN(const JsonDocument read, JsonDocument::Parse(reply.body));
  const JsonValue spec = read.root()["spec"];
  // The holder shares this host's clock, so its times can be believed.
  absl::Time renewed;
  return absl::StartsWith(spec["holderIdentity"].text(),
                          absl::StrCat(host, "_")) &&
         absl::ParseTime(absl::RFC3339_full, spec["renewTime"].text(), &renewed,
                         nullptr) &&
         absl::Now() - renewed < lease.renew_deadline;
}

Lease::Lease(ApiClient& client, LeaseOptions options)
    : client_(client), options_(std::move(options)) {
  Contend().IgnoreError();  // The thread reports what goes on failing.
  thread_ = std::thread([this] { Run(); });
}

bool Lease::IsHeld() const {
  const MutexLock lock(mutex_);
  return UptimeNow() < held_until_;
}

void Lease::Stop() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Lease::Release() {
  Stop();
  if (!IsHeld()) return;
  const absl::Status status = Write(/*hold=*/false, /*takes_over=*/false);
  LOG_IF(WARNING, !status.ok())
      << "cannot give up the Lease: " << status.message();
}

void Lease::Run() {
  for (absl::Status last;;) {
    {
      const MutexLock lock(mutex_);
      if (!stopping_)
        changed_.wait_for(
            mutex_, absl::ToChronoNanoseconds(leading_ ? options_.renew_interval
                                                       : kStandbyInterval));
      if (stopping_) return;
    }
    absl::Status status;
    if (!leading_ || IsHeld()) status = Contend();
    LOG_IF(WARNING, !status.ok() && status.code() != last.code())
        << "cannot hold the Lease " << options_.ns << "/" << options_.name
        << ": " << status.message();
    last = status;
    if (leading_ && !IsHeld()) return options_.on_lost();
  }
}

absl::Status Lease::Contend() {
  const Reply reply = Exchange(
      client_, {.path = PathOf(options_), .accept = "application/json"},
      kRequestTimeout);
  if (absl::IsNotFound(reply.status)) {
    // Whoever held a Lease that was deleted does not know of that yet.
    if (!leading_ && !version_.empty() &&
        UptimeNow() - seen_at_ < options_.duration)
      return absl::OkStatus();
    if (!leading_) abandoned_ = abandoned_ || !version_.empty();
    version_.clear();
    return Write(/*hold=*/true, /*takes_over=*/!leading_);
  }
  RETURN_IF_ERROR(reply.status);
  ASSIGN_OR_RETURN(const JsonDocument lease, JsonDocument::Parse(reply.body));
  const JsonValue spec = lease.root()["spec"];
  const std::string version(lease.root()["metadata"]["resourceVersion"].text());
  if (std::exchange(version_, version) != version) seen_at_ = UptimeNow();
  const absl::string_view holder = spec["holderIdentity"].text();
  if (holder == options_.identity)
    return Write(/*hold=*/true, /*takes_over=*/false);
  if (leading_) {
    const MutexLock lock(mutex_);
    held_until_ = kLongAgo;
    return absl::AbortedError(
        absl::StrCat("its holder is now ", Quoted(holder)));
  }
  const absl::Duration duration = absl::Seconds(NumberOr(
      spec["leaseDurationSeconds"], absl::ToInt64Seconds(options_.duration)));
  if (!holder.empty() && UptimeNow() - seen_at_ < duration)
    return absl::OkStatus();
  abandoned_ = !holder.empty();
  transitions_ = NumberOr(spec["leaseTransitions"], 0) + 1;
  const absl::Status taken = Write(/*hold=*/true, /*takes_over=*/true);
  return absl::IsAborted(taken) ? absl::OkStatus() : taken;
}

absl::Status Lease::Write(bool hold, bool takes_over) {
  const std::string now = absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::Now(),
                                           absl::UTCTimeZone());
  if (takes_over) acquired_at_ = now;
  JsonWriter body;
  body.BeginObject()
      .Member("apiVersion", "coordination.k8s.io/v1")
      .Member("kind", "Lease");
  body.Key("metadata")
      .BeginObject()
      .Member("name", options_.name)
      .MemberIfSet("resourceVersion", version_)
      .EndObject();
  body.Key("spec").BeginObject().Member("holderIdentity",
                                        hold ? options_.identity : "");
  body.Key("leaseDurationSeconds").Int(absl::ToInt64Seconds(options_.duration));
  body.MemberIfSet("acquireTime", acquired_at_)
      .Member("renewTime", now)
      .Key("leaseTransitions")
      .Int(transitions_)
      .EndObject()
      .EndObject();

  const Uptime sent = UptimeNow();
  const bool creates = version_.empty();
  const Reply reply = Exchange(client_,
                               {.method = creates ? "POST" : "PUT",
                                .path = PathOf(options_, creates),
                                .accept = "application/json",
                                .body = body.Take()},
                               kRequestTimeout);
  RETURN_IF_ERROR(reply.status);
  ASSIGN_OR_RETURN(const JsonDocument lease, JsonDocument::Parse(reply.body));
  version_ = std::string(lease.root()["metadata"]["resourceVersion"].text());
  leading_ = hold;
  const MutexLock lock(mutex_);
  held_until_ = hold ? sent + options_.renew_deadline : kLongAgo;
  return absl::OkStatus();
}

}  // namespace lodestone
