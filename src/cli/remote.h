#ifndef LODESTONE_CLI_REMOTE_H_
#define LODESTONE_CLI_REMOTE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/api_client.h"
#include "client/identity.h"
#include "google/protobuf/message.h"

namespace lodestone {

struct RemoteFlags {
  bool has_tls() const {
    return !(authority + certificate + key + tls_server_name).empty();
  }

  std::string url;
  // Paths.
  std::string authority;
  std::string certificate;
  std::string key;
  std::string tls_server_name;
};

// A running Lodestone, reached over its HTTP API.
class Remote {
 public:
  // Reads the files that `flags` name, and does not yet connect.
  static absl::StatusOr<Remote> Open(const RemoteFlags& flags);

  absl::Status Post(const std::string& path,
                    const google::protobuf::Message& request,
                    google::protobuf::Message& response);

 private:
  Remote(std::unique_ptr<ApiClient> client, IdentityPtr identity)
      : client_(std::move(client)), identity_(std::move(identity)) {}

  std::unique_ptr<ApiClient> client_;
  IdentityPtr identity_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_REMOTE_H_
