#include "server/http/http_server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace lodestone {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Sends exactly the bytes it is given, which no HTTP library would.
class Client {
 public:
  explicit Client(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience = {.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    const sockaddr_in address = {.sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address),
                         sizeof(address)) == 0;
  }
  Client(const Client&) = delete;
  ~Client() { close(socket_); }

  bool connected() const { return connected_; }

  Client& Send(absl::string_view bytes) {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  // Reads until the bytes end with `last`, or the server hangs up.
  std::string Read(absl::string_view last = "") const {
    std::string bytes;
    std::array<char, 4096> chunk;
    while (last.empty() || !absl::EndsWith(bytes, last)) {
      const ssize_t size = recv(socket_, chunk.data(), chunk.size(), 0);
      EXPECT_GE(size, 0) << "reset or timed out after: " << bytes;
      if (size <= 0) break;
      bytes.append(chunk.data(), size);
    }
    return bytes;
  }

 private:
  const int socket_;
  bool connected_;
};

std::string Post(absl::string_view path, absl::string_view body) {
  return absl::StrCat("POST ", path,
                      " HTTP/1.1\r\nContent-Length: ", body.size(), "\r\n\r\n",
                      body);
}

// Echoes each request, except that it leaves /hold for the test to answer.
class HttpServerTest : public testing::Test {
 protected:
  uint16_t Start(const ClientLimits& limits = {}) {
    server_ = *HttpServer::Start(
        {.limits = limits},
        [this](const HttpRequest& request, const Responder& respond) {
          if (request.path == "/hold") return held_.set_value(respond);
          respond(HttpResponse::Json(absl::StrCat(
              "<", request.method, " ", request.path, " ", request.body, ">")));
        });
    return server_->address().port;
  }

  std::promise<Responder> held_;
  std::unique_ptr<HttpServer> server_;
};

TEST_F(HttpServerTest, KeepsAConnectionAndSendsNothingAfterTheBody) {
  Client client(Start());
  EXPECT_THAT(client.Send(Post("/a?query", "1")).Read(">"),
              AllOf(StartsWith("HTTP/1.1 200 OK\r\n"),
                    HasSubstr("\r\nContent-Length: 11\r\n"),
                    HasSubstr("\r\nX-Content-Type-Options: nosniff\r\n"),
                    EndsWith("\r\n\r\n<POST /a 1>")));
  EXPECT_THAT(client.Send(Post("/b", "2")).Read(">"),
              AllOf(StartsWith("HTTP/1.1 200"), EndsWith("<POST /b 2>")));
}

TEST_F(HttpServerTest, AnswersPipelinedRequestsInOrder) {
  Client client(Start());
  EXPECT_THAT(client.Send(Post("/a", "1") + Post("/b", "2")).Read("2>"),
              HasSubstr("<POST /a 1>HTTP/1.1 200"));
}

TEST_F(HttpServerTest, ReadsAChunkedBodyThatComesAByteAtATime) {
  Client client(Start());
  for (const char byte :
       std::string("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                   "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")) {
    client.Send(std::string(1, byte));
  }
  EXPECT_THAT(client.Read(">"), EndsWith("<POST / abc>"));
}

TEST_F(HttpServerTest, TellsAWaitingClientToContinue) {
  Client client(Start());
  client.Send(
      "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
  EXPECT_EQ(client.Read("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  EXPECT_THAT(client.Send("x").Read(">"), EndsWith("<POST / x>"));
}

TEST_F(HttpServerTest, AnswersHeadWithTheLengthButNoBody) {
  EXPECT_THAT(Client(Start()).Send("HEAD / HTTP/1.0\r\n\r\n").Read(),
              AllOf(HasSubstr("Content-Length: 8\r\n"), EndsWith("\r\n\r\n")));
}

TEST_F(HttpServerTest, RefusesWhatIsMalformedOrTooLargeAndSaysWhy) {
  const uint16_t port = Start({.header_bytes = 256, .body_bytes = 8});
  const std::string chunked =
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string filler(1000, 'a');
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Post("/", "123456789"), "413 .*limit of 8 bytes"},
      {Post("/", std::string(1 << 20, 'a')), "413 .*limit of 8 bytes"},
      {chunked + "5\r\n12345\r\n5\r\n12345\r\n", "413 .*limit of 8 bytes"},
      {"GET / HTTP/1.1\r\nA: " + filler + "\r\n\r\n", "431 .*limit of 256"},
      {"GET /" + filler, "431 .*limit of 256"},
      {chunked + "1;" + filler, "431 .*limit of 256"},
      {"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "400 .*Content-Length"},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "400 .*not an HTTP/1.1 request"},
      {"\x16\x03\x01\x02\x01\r\n\r\n", "400 .*not an HTTP/1.1 request"},
  };
  for (const auto& [request, reply] : cases) {
    EXPECT_THAT(Client(port).Send(request).Read(), ContainsRegex(reply));
  }
  EXPECT_THAT(Client(port).Send(Post("/", "12345678")).Read(">"),
              StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, CountsAHeaderThatComesALineAtATime) {
  Client client(Start({.header_bytes = 128}));
  client.Send("GET / HTTP/1.1\r\n");
  for (int i = 0; i < 40; ++i) {
    absl::SleepFor(absl::Milliseconds(1));
    client.Send("A: bcdefgh\r\n");
  }
  EXPECT_THAT(client.Send("\r\n").Read("\n"), StartsWith("HTTP/1.1 431"));
}

TEST_F(HttpServerTest, RefusesASlowHeader) {
  Client client(Start({.header_timeout = absl::Milliseconds(1)}));
  EXPECT_THAT(client.Send("GET / HT").Read(), StartsWith("HTTP/1.1 408"));
}

TEST_F(HttpServerTest, RefusesASlowBody) {
  Client client(Start({.body_timeout = absl::Milliseconds(1)}));
  client.Send("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n1");
  EXPECT_THAT(client.Read(), StartsWith("HTTP/1.1 408"));
}

TEST_F(HttpServerTest, HangsUpOnAnIdleClientWithoutAWord) {
  EXPECT_EQ(Client(Start({.idle_timeout = absl::Milliseconds(1)})).Read(), "");
}

TEST_F(HttpServerTest, DropsTheLongestSilentConnectionToLetANewOneIn) {
  const uint16_t port = Start({.connections = 2});
  const Client first(port);
  Client second(port);
  EXPECT_THAT(Client(port).Send(Post("/", "3")).Read(">"), EndsWith("3>"));
  EXPECT_EQ(first.Read(), "");
  EXPECT_THAT(second.Send(Post("/", "2")).Read(">"), EndsWith("2>"));
}

TEST_F(HttpServerTest, RefusesANewConnectionRatherThanDropOneThatItOwes) {
  const uint16_t port = Start({.connections = 1});
  Client owed(port);
  owed.Send(Post("/hold", ""));
  const Responder respond = held_.get_future().get();
  EXPECT_THAT(Client(port).Read(), ContainsRegex("503 .*the limit is 1"));
  respond(HttpResponse::Json("<>"));
  EXPECT_THAT(owed.Read(">"), EndsWith("<>"));
}

TEST_F(HttpServerTest, SharesOneBudgetAmongLargeBodiesButLetsSmallOnesIn) {
  const uint16_t port = Start({.total_body_bytes = 10, .small_body_bytes = 4});
  Client holder(port);
  holder.Send(Post("/hold", "0123456789"));
  const Responder respond = held_.get_future().get();
  EXPECT_THAT(Client(port).Send(Post("/", "12345")).Read(),
              ContainsRegex("503 .*too many large requests"));
  EXPECT_THAT(Client(port).Send(Post("/", "1234")).Read(">"),
              StartsWith("HTTP/1.1 200"));

  respond(HttpResponse::Json("<>"));
  holder.Read(">");
  EXPECT_THAT(Client(port).Send(Post("/", "12345")).Read(">"),
              StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, StopsAcceptingButAnswersWhatItHasTaken) {
  const uint16_t port = Start();
  const Client idle(port);
  auto waiting = std::make_unique<Client>(port);
  waiting->Send(Post("/hold", ""));
  const Responder respond = held_.get_future().get();

  std::thread stopper([this] { server_.reset(); });
  EXPECT_EQ(idle.Read(), "");
  EXPECT_FALSE(Client(port).connected());
  respond(HttpResponse::Json("late"));
  EXPECT_THAT(waiting->Read(),
              AllOf(HasSubstr("Connection: close\r\n"), EndsWith("late")));
  waiting.reset();
  stopper.join();
}

TEST_F(HttpServerTest, OutlivesAClientThatLeavesBeforeItsAnswer) {
  const uint16_t port = Start();
  Client(port).Send(Post("/hold", ""));
  held_.get_future().get()(HttpResponse::Json(std::string(1 << 20, 'a')));
  EXPECT_THAT(Client(port).Send(Post("/", "1")).Read(">"),
              EndsWith("<POST / 1>"));
}

TEST_F(HttpServerTest, NamesAnAddressThatIsTaken) {
  const uint16_t port = Start();
  EXPECT_THAT(std::string(HttpServer::Start({.address = {.port = port}}, {})
                              .status()
                              .message()),
              HasSubstr(absl::StrCat("cannot listen on 127.0.0.1:", port)));
}

TEST(AddressTest, TellsLoopbackFromTheRest) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:0", "localhost:1",
                           "[::1]:65535", "[::ffff:127.0.0.1]:1"}) {
    EXPECT_TRUE(Address::Parse(text).value().IsLoopback()) << text;
  }
  for (const char* text : {":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1",
                           "[::ffff:192.0.2.1]:1", "[127::1]:1"}) {
    EXPECT_FALSE(Address::Parse(text).value().IsLoopback()) << text;
  }
  EXPECT_EQ(Address::Parse("[::1]:80")->ToString(), "[::1]:80");
}

TEST(AddressTest, RefusesNamesAndBadPorts) {
  for (const char* text : {"", "8888", "127.0.0.1", "127.0.0.1:", ":65536",
                           ":-1", "::1:80", "127.example:80", "[::1:80"}) {
    EXPECT_FALSE(Address::Parse(text).ok()) << text;
  }
}

}  // namespace
}  // namespace lodestone
