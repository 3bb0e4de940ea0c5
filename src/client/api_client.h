#ifndef LODESTONE_CLIENT_API_CLIENT_H_
#define LODESTONE_CLIENT_API_CLIENT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/credentials.h"

namespace lodestone {

class Authenticator;

// One API server and one identity, shared by Watcher, ApiCluster and
// ListKind(), all of which it must outlive. Each of those keeps its own
// connections, so none can hold up another. Thread-safe.
class ApiClient {
 public:
  // Reads the token and certificate files, or runs the exec plugin, so that bad
  // credentials stop start-up. Does not contact the server. Ignores SIGPIPE for
  // the whole process.
  static absl::StatusOr<std::unique_ptr<ApiClient>> Create(
      Credentials credentials);
  ~ApiClient();

  const Credentials& credentials() const { return credentials_; }
  Authenticator& authenticator() { return *authenticator_; }

 private:
  explicit ApiClient(Credentials credentials);

  const Credentials credentials_;
  const std::unique_ptr<Authenticator> authenticator_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_API_CLIENT_H_
