#ifndef LODESTONE_SERVER_GRPC_GRPC_SERVER_H_
#define LODESTONE_SERVER_GRPC_GRPC_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/address.h"
#include "server/backend.h"
#include "server/listener_options.h"

namespace lodestone {

// Serves lodestone.v1.Lodestone, with gRPC's standard health and reflection.
class GrpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const ListenerOptions& options, Backend& backend);

  // Stops accepting, and returns once the calls under way have ended.
  ~GrpcServer();

  // With the port that was picked, if the options left it open.
  const Address& address() const { return address_; }

  // Makes the health service agree with /readyz. Call it often.
  void UpdateHealth();

 private:
  struct State;

  GrpcServer(std::unique_ptr<State> state, Address address);

  const std::unique_ptr<State> state_;
  const Address address_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_GRPC_GRPC_SERVER_H_
