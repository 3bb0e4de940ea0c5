#ifndef LODESTONE_SERVER_HTTP_HTTP_SERVER_H_
#define LODESTONE_SERVER_HTTP_HTTP_SERVER_H_

#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "server/address.h"
#include "server/http/http.h"
#include "server/listener_options.h"

namespace lodestone {

// An HTTP/1.1 server on one thread of its own. The handler runs on that thread,
// so it must hand slow work to another, and respond from there.
//
// One thread is enough: the scheduler filters one pod at a time, and the
// extender orders its decisions under one lock.
class HttpServer {
 public:
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const ListenerOptions& options, HttpHandler handler);

  // Stops accepting, and returns once every request that reached the handler
  // has been answered.
  ~HttpServer();

  // With the port that was picked, if the options left it open.
  const Address& address() const { return address_; }

 private:
  class Connection;
  class Listener;

  HttpServer(std::shared_ptr<Listener> listener, Address address);

  const std::shared_ptr<Listener> listener_;
  const Address address_;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_HTTP_SERVER_H_
