#ifndef LODESTONE_CLI_REMOTE_H_
#define LODESTONE_CLI_REMOTE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/api_client.h"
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
  // Reads the files that `flags` name, and does not yet connect. A `timeout` of
  // zero leaves the default.
  static absl::StatusOr<Remote> Open(const RemoteFlags& flags,
                                     absl::Duration timeout);

  absl::Status Post(const std::string& path,
                    const google::protobuf::Message& request,
                    google::protobuf::Message& response);

  // OK if its snapshot is complete and fresh.
  absl::Status CheckReady();

 private:
  explicit Remote(std::unique_ptr<ApiClient> client)
      : client_(std::move(client)) {}

  std::unique_ptr<ApiClient> client_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_REMOTE_H_
