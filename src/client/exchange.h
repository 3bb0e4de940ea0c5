#ifndef LODESTONE_CLIENT_EXCHANGE_H_
#define LODESTONE_CLIENT_EXCHANGE_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/api_client.h"
#include "client/transfer.h"
#include "model/kind.h"

namespace lodestone {

// Sends one request on a connection of its own, and blocks until the reply is
// whole. It is DeadlineExceeded if that takes longer than `timeout`.
Reply Exchange(ApiClient& client, const Request& request,
               absl::Duration timeout, Transfer::Receiver receiver = nullptr);

// "/apis/apps/v1/deployments", or the same within a namespace if `ns` is not
// empty.
std::string CollectionPath(Kind kind, absl::string_view ns = "");

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_EXCHANGE_H_
