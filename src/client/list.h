#ifndef LODESTONE_CLIENT_LIST_H_
#define LODESTONE_CLIENT_LIST_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/api_client.h"
#include "google/protobuf/message.h"
#include "model/evidence.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {

// With kCompared, workloads come as NoteSameTemplates() leaves them.
enum class Templates : bool { kInPart, kCompared };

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
    absl::FunctionRef<void(const google::protobuf::Message&)> visit,
    Templates templates = Templates::kInPart);

// The same for what Evidence::Find() gives, which the server selects by field.
absl::Status ListEvidence(
    ApiClient& client, Kind kind, const Symbol& ns, absl::string_view name,
    absl::FunctionRef<void(const google::protobuf::Message&)> visit);

// The version that the API server behaves as, or empty if it does not tell.
absl::StatusOr<Version> ReadVersion(ApiClient& client);

// Asks the API server each time.
class ApiEvidence final : public Evidence {
 public:
  // `client` must outlive every call.
  explicit ApiEvidence(ApiClient& client) : client_(client) {}

  absl::StatusOr<std::vector<ObjectPtr>> Find(
      Kind kind, const Symbol& ns, absl::string_view name) const override;

 private:
  ApiClient& client_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_LIST_H_
