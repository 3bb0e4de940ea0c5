// Beast parses, and Asio moves the bytes. Beast's composed operations are left
// out: they are slow to compile, and would be needed for two kinds of stream.

#include "server/http/http_server.h"

#include <glog/logging.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/client_limits.h"
#include "server/tls.h"

namespace lodestone {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using SteadyClock = std::chrono::steady_clock;
using Timer =
    asio::basic_waitable_timer<SteadyClock, asio::wait_traits<SteadyClock>,
                               Executor>;
using Transferred = std::function<void(error_code, size_t)>;

constexpr size_t kReadBytes = size_t{32} << 10;
// Deadlines are checked this often, which spares each request a timer.
constexpr std::chrono::milliseconds kSweepInterval(200);
// How long a refused client may go on sending. Closing on unread bytes would
// reset the connection, and with it the refusal.
constexpr absl::Duration kLinger = absl::Seconds(2);

SteadyClock::time_point After(absl::Duration wait) {
  return SteadyClock::now() + absl::ToChronoNanoseconds(wait);
}

std::string FormatHead(const HttpResponse& response, bool keep_alive) {
  std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ",
      std::string(http::obsolete_reason(http::int_to_status(response.status))),
      "\r\nContent-Type: ", response.content_type,
      "\r\nContent-Length: ", response.body.size(),
      "\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n",
      keep_alive ? "" : "Connection: close\r\n");
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&head, name, ": ", value, "\r\n");
  }
  head += "\r\n";
  return head;
}

}  // namespace

// Once it runs, only the server's thread touches a listener or its connections.
class HttpServer::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(ListenerOptions options, HttpHandler handler)
      : options_(std::move(options)), handler_(std::move(handler)) {}

  absl::StatusOr<Address> Listen();
  // Returns once Stop() has been called and the last connection has closed.
  void Run();
  // May be called from any thread.
  void Stop();

 private:
  friend class Connection;

  void Accept();
  void MakeRoom();
  void Sweep();
  void Forget(const std::shared_ptr<Connection>& connection);
  bool stopping() const { return !acceptor_.is_open(); }
  // A copy, to walk while connections close.
  std::vector<std::shared_ptr<Connection>> Connections() const {
    return {connections_.begin(), connections_.end()};
  }

  const ListenerOptions options_;
  const HttpHandler handler_;
  asio::io_context io_{1};
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_{io_};
  Timer sweep_{io_};
  bool accepting_ = false;
  absl::flat_hash_set<std::shared_ptr<Connection>> connections_;
  size_t body_bytes_ = 0;
};

class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Listener> listener, Socket socket)
      : listener_(std::move(listener)), socket_(std::move(socket)) {}

  void Start() {
    error_code ignored;
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    loopback_ = Address{socket_.local_endpoint(ignored).address().to_string()}
                    .IsLoopback();
    const TlsIdentity* identity = listener_->options_.tls;
    if (listener_->connections_.size() > limits().connections) {
      // Over TLS, saying so would cost a handshake.
      if (identity != nullptr) return Close();
      return Refuse(503, absl::StrCat("too many connections: the limit is ",
                                      limits().connections));
    }
    if (identity == nullptr) return AwaitRequest();

    SSL* ssl = SSL_new(identity->current()->context.get());
    if (ssl == nullptr) return Close();
    tls_.emplace(socket_, ssl);
    Enter(Phase::kIdle, limits().header_timeout);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](error_code error) {
                            if (!error) return self->AwaitRequest();
                            VLOG(1) << "TLS handshake: " << error.message();
                            self->Linger();
                          });
  }

  void CheckDeadline(SteadyClock::time_point now) {
    if (phase_ == Phase::kHandling) {
      pollfd peer = {.fd = socket_.native_handle(), .events = POLLRDHUP};
      if (poll(&peer, 1, 0) > 0) abandoned_.request_stop();
      return;
    }
    if (now < deadline_) return;
    if (phase_ != Phase::kHeader && phase_ != Phase::kBody) return Close();
    // Ends the pending read, whose handler then refuses the request.
    error_code ignored;
    socket_.cancel(ignored);
    timed_out_ = true;
  }

  // The server is stopping. A transfer under way gets a moment to finish.
  void Hurry() {
    if (phase_ == Phase::kIdle) return Close();
    deadline_ = std::min(deadline_, After(kLinger));
  }

  // When the connection times out, if it is waiting on its client.
  std::optional<SteadyClock::time_point> patience() const {
    if (phase_ == Phase::kHandling || phase_ == Phase::kWriting) {
      return std::nullopt;
    }
    return deadline_;
  }

  // Safe to call twice.
  void Close() {
    error_code ignored;
    socket_.close(ignored);
    Charge(0);
    listener_->Forget(shared_from_this());
  }

 private:
  enum class Phase { kIdle, kHeader, kBody, kHandling, kWriting, kClosing };

  const ClientLimits& limits() const { return listener_->options_.limits; }

  // A transfer may have succeeded just before the connection was closed.
  bool Lost(error_code error) const { return error || !socket_.is_open(); }

  void Enter(Phase phase, absl::Duration timeout) {
    phase_ = phase;
    deadline_ = After(listener_->stopping() ? kLinger : timeout);
  }

  void AwaitRequest() {
    if (listener_->stopping()) return Close();
    parser_.emplace();
    parser_->header_limit(static_cast<uint32_t>(limits().header_bytes));
    parser_->body_limit(limits().body_bytes);
    header_bytes_ = 0;
    head_only_ = false;
    timed_out_ = false;
    Enter(Phase::kIdle, limits().idle_timeout);
    if (input_.size() == 0) return Read();
    Parse();
  }

  void Read() {
    const Transferred done = [self = shared_from_this()](error_code error,
                                                         size_t size) {
      if (self->timed_out_) {
        return self->Refuse(408, "the request took too long to arrive");
      }
      if (self->Lost(error)) return self->Close();
      self->input_.commit(size);
      self->Parse();
    };
    if (tls_) return tls_->async_read_some(input_.prepare(kReadBytes), done);
    socket_.async_read_some(input_.prepare(kReadBytes), done);
  }

  void Parse() {
    if (phase_ == Phase::kIdle) Enter(Phase::kHeader, limits().header_timeout);
    while (input_.size() > 0 && !parser_->is_done()) {
      error_code error;
      const size_t used = parser_->put(input_.data(), error);
      input_.consume(used);
      if (phase_ == Phase::kHeader) header_bytes_ += used;
      if (header_bytes_ > limits().header_bytes) {
        error = http::error::header_limit;
      }
      if (error == http::error::need_more) break;
      if (error) return RefuseMalformed(error);
      if (phase_ == Phase::kHeader && parser_->is_header_done()) {
        Enter(Phase::kBody, limits().body_timeout);
      }
    }
    // Beast puts no bound on the line that starts a chunk, or on trailers.
    if (!parser_->is_done() && input_.size() > limits().header_bytes) {
      return RefuseMalformed(http::error::header_limit);
    }
    Charge(parser_->get().body().size());
    if (charged_ > limits().small_body_bytes &&
        listener_->body_bytes_ > limits().total_body_bytes) {
      return Refuse(503, "too many large requests at once");
    }
    if (parser_->is_done()) return Handle();
    if (phase_ == Phase::kBody &&
        parser_->get().erase(http::field::expect) > 0) {
      head_ = "HTTP/1.1 100 Continue\r\n\r\n";
      return Write(&Connection::Read);
    }
    Read();
  }

  // Sets this connection's share of the listener's budget for bodies.
  void Charge(size_t bytes) {
    listener_->body_bytes_ -= std::exchange(charged_, bytes);
    listener_->body_bytes_ += bytes;
  }

  void Handle() {
    phase_ = Phase::kHandling;
    auto& message = parser_->get();
    keep_alive_ = message.version() == 11 && parser_->keep_alive();
    head_only_ = message.method() == http::verb::head;
    const auto target = message.target();
    HttpRequest request{
        .method = head_only_ ? "GET" : std::string(message.method_string()),
        .path = std::string(target.substr(0, target.find('?'))),
        .body = std::move(message.body()),
        .tls = tls_.has_value(),
        .loopback = loopback_,
        .abandoned = abandoned_.get_token()};
    for (const auto& field : message) {
      request.headers.emplace_back(field.name_string(), field.value());
    }
    listener_->handler_(
        std::move(request), [self = shared_from_this()](HttpResponse response) {
          asio::dispatch(self->listener_->io_,
                         [self, response = std::move(response)]() mutable {
                           self->Respond(std::move(response));
                         });
        });
  }

  void RefuseMalformed(error_code error) {
    if (error == http::error::body_limit) {
      return Refuse(413, absl::StrCat("the body is over the limit of ",
                                      limits().body_bytes, " bytes"));
    }
    if (error == http::error::header_limit) {
      return Refuse(431, absl::StrCat("the header is over the limit of ",
                                      limits().header_bytes, " bytes"));
    }
    Refuse(400, "not an HTTP/1.1 request: " + error.message());
  }

  void Refuse(int status, absl::string_view cause) {
    VLOG(1) << "refused a request: " << cause;
    keep_alive_ = false;
    Respond(HttpResponse::Text(status, absl::StrCat("lodestone: ", cause)));
  }

  void Respond(HttpResponse response) {
    parser_.reset();
    Charge(0);
    keep_alive_ = keep_alive_ && !listener_->stopping();
    head_ = FormatHead(response, keep_alive_);
    if (!head_only_) body_ = std::move(response.body);
    Enter(Phase::kWriting, limits().body_timeout);
    Write(keep_alive_ ? &Connection::AwaitRequest : &Connection::Linger);
  }

  // Sends `head_` and `body_`.
  void Write(void (Connection::*next)()) {
    const Transferred done = [self = shared_from_this(), next](
                                 error_code error, size_t /*size*/) {
      std::string().swap(self->body_);
      std::invoke(self->Lost(error) ? &Connection::Close : next, *self);
    };
    const std::array buffers = {asio::buffer(std::as_const(head_)),
                                asio::buffer(std::as_const(body_))};
    if (tls_) return asio::async_write(*tls_, buffers, done);
    asio::async_write(socket_, buffers, done);
  }

  void Linger() {
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    Enter(Phase::kClosing, kLinger);
    Discard();
  }

  void Discard() {
    input_.clear();
    const Transferred done = [self = shared_from_this()](error_code error,
                                                         size_t /*size*/) {
      std::invoke(error ? &Connection::Close : &Connection::Discard, *self);
    };
    socket_.async_read_some(input_.prepare(kReadBytes), done);
  }

  // Shared, since a responder may drop this connection after the server ends.
  const std::shared_ptr<Listener> listener_;
  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  bool loopback_ = false;
  std::stop_source abandoned_;

  Phase phase_ = Phase::kIdle;
  SteadyClock::time_point deadline_;
  bool timed_out_ = false;

  boost::beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  // Beast's own limit starts afresh with each piece that ends a line.
  size_t header_bytes_ = 0;
  size_t charged_ = 0;

  bool keep_alive_ = false;
  bool head_only_ = false;
  std::string head_;
  std::string body_;
};

absl::StatusOr<Address> HttpServer::Listener::Listen() {
  Address address = options_.address;
  error_code error;
  const asio::ip::tcp::endpoint endpoint(
      asio::ip::make_address(address.ip, error), address.port);
  if (!error) acceptor_.open(endpoint.protocol(), error);
  if (!error) acceptor_.set_option(Socket::reuse_address(true), error);
  if (!error) acceptor_.bind(endpoint, error);
  if (!error) acceptor_.listen(Socket::max_listen_connections, error);
  if (!error) address.port = acceptor_.local_endpoint(error).port();
  if (!error) return address;
  return absl::UnavailableError(absl::StrCat(
      "cannot listen on ", address.ToString(), ": ", error.message()));
}

void HttpServer::Listener::Run() {
  Sweep();
  io_.run();
}

void HttpServer::Listener::Stop() {
  asio::post(io_, [this] {
    error_code ignored;
    acceptor_.close(ignored);
    for (const auto& connection : Connections()) connection->Hurry();
    sweep_.cancel();
  });
}

void HttpServer::Listener::Accept() {
  accepting_ = true;
  acceptor_.async_accept([this](error_code error, Socket socket) {
    accepting_ = false;
    if (stopping()) return;
    if (error) {
      // Most likely out of descriptors. The next sweep tries again.
      LOG_EVERY_N(WARNING, 50) << "cannot accept: " << error.message();
      return;
    }
    if (connections_.size() >= options_.limits.connections) MakeRoom();
    const auto connection =
        std::make_shared<Connection>(shared_from_this(), std::move(socket));
    connections_.insert(connection);
    connection->Start();
    Accept();
  });
}

// Drops the connection that is closest to timing out, so that silent clients
// cannot lock out the scheduler or the kubelet's probes.
void HttpServer::Listener::MakeRoom() {
  Connection* first = nullptr;
  for (const auto& connection : connections_) {
    if (connection->patience() &&
        (first == nullptr || connection->patience() < first->patience())) {
      first = connection.get();
    }
  }
  if (first != nullptr) first->Close();
}

// The timer is also what keeps Run() going while a handler has a request.
void HttpServer::Listener::Sweep() {
  const SteadyClock::time_point now = SteadyClock::now();
  for (const auto& connection : Connections()) connection->CheckDeadline(now);
  if (stopping() && connections_.empty()) return;
  if (!stopping() && !accepting_) Accept();
  sweep_.expires_at(now + kSweepInterval);
  sweep_.async_wait([this](error_code /*cancelled*/) { Sweep(); });
}

void HttpServer::Listener::Forget(
    const std::shared_ptr<Connection>& connection) {
  connections_.erase(connection);
  if (stopping() && connections_.empty()) sweep_.cancel();
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const ListenerOptions& options, HttpHandler handler) {
  auto listener = std::make_shared<Listener>(options, std::move(handler));
  absl::StatusOr<Address> address = listener->Listen();
  if (!address.ok()) return address.status();
  return std::unique_ptr<HttpServer>(
      new HttpServer(std::move(listener), *std::move(address)));
}

HttpServer::HttpServer(std::shared_ptr<Listener> listener, Address address)
    : listener_(std::move(listener)),
      address_(std::move(address)),
      thread_([this] { listener_->Run(); }) {}

HttpServer::~HttpServer() {
  listener_->Stop();
  thread_.join();
}

}  // namespace lodestone
