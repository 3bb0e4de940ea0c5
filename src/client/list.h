#ifndef LODESTONE_CLIENT_LIST_H_
#define LODESTONE_CLIENT_LIST_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/api_client.h"
#include "google/protobuf/message.h"
#include "model/kind.h"

namespace lodestone {

// Lists `kind` in all namespaces, once and consistently, leaving out finished
// pods but for the members of gangs that have succeeded. Calls `visit` on this
// thread as each object arrives, so it can show progress. The message is of the
// type that NewMessage(kind) gives, and is valid only during the call. An
// object that cannot be parsed is logged and left out.
//
// A page that the server is too busy for is retried a few times. After an error
// the objects visited are not the whole list. The code is PermissionDenied for
// Forbidden, Unauthenticated for Unauthorized, and Unavailable if the server
// cannot be reached.
absl::Status ListKind(
    ApiClient& client, Kind kind,
    absl::FunctionRef<void(const google::protobuf::Message&)> visit);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_LIST_H_
