#include "client/exchange.h"

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "client/authenticator.h"
#include "client/url.h"
#include "model/kind.h"

namespace lodestone {

Reply Exchange(ApiClient& client, const Request& request,
               absl::Duration timeout, Transfer::Receiver receiver) {
  const absl::StatusOr<IdentityPtr> identity = client.authenticator().Await();
  if (!identity.ok()) return {.status = identity.status()};
  const Multi multi(curl_multi_init());
  Transfer transfer(multi.get(), client.credentials(), *identity, request,
                    std::move(receiver));
  for (const Uptime end = UptimeNow() + timeout; UptimeNow() < end;) {
    int count = 0;
    curl_multi_perform(multi.get(), &count);
    if (const CURLMsg* done = curl_multi_info_read(multi.get(), &count))
      return transfer.Finish(done->data.result);
    curl_multi_poll(multi.get(), nullptr, 0, MillisecondsUntil(end), nullptr);
  }
  return {.status = absl::DeadlineExceededError(
              absl::StrCat(client.credentials().server, " gave no answer in ",
                           absl::FormatDuration(timeout)))};
}

std::string CollectionPath(Kind kind, absl::string_view ns) {
  const KindInfo& info = InfoOf(kind);
  return absl::StrCat(
      absl::StrContains(info.api_version, '/') ? "/apis/" : "/api/",
      info.api_version, ns.empty() ? "" : "/namespaces/", PercentEncoded(ns),
      "/", info.resource);
}

}  // namespace lodestone
