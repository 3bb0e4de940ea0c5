#ifndef LODESTONE_TESTS_UNIT_CLIENT_SCRIPTED_SERVER_H_
#define LODESTONE_TESTS_UNIT_CLIENT_SCRIPTED_SERVER_H_

#include <glog/logging.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/mutex.h"

namespace lodestone {

// A plain HTTP/1.1 server on loopback, for replies that a real API server
// cannot be made to give. Requests whose line holds `subject` get the scripted
// replies in turn, and one for the version gets 1.34. Any other, or any past
// the script's end, is met with silence.
class ScriptedServer {
 public:
  // Closes the connection instead of replying.
  static constexpr const char* kHangUp = "hang up";

  static std::string Http(int status, const std::string& body = "",
                          const std::string& headers = "") {
    return absl::StrCat("HTTP/1.1 ", status, " X\r\n", headers,
                        "Content-Length: ", body.size(), "\r\n\r\n", body);
  }

  ScriptedServer(std::string subject, std::deque<std::string> script)
      : subject_(std::move(subject)), script_(std::move(script)) {
    sockaddr_in address = {.sin_family = AF_INET,
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    PCHECK(bind(listener_, generic, size) == 0 && listen(listener_, 256) == 0 &&
           getsockname(listener_, generic, &size) == 0);
    url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
    thread_ = std::thread([this] { Run(); });
  }

  ~ScriptedServer() {
    stopping_ = true;
    thread_.join();
    for (const auto& connection : unread_) close(connection.first);
    close(listener_);
  }

  const std::string& url() const { return url_; }

  // Those about the subject, each whole, in order.
  std::vector<std::string> requests() {
    const MutexLock lock(mutex_);
    return requests_;
  }

 private:
  void Run() {
    while (!stopping_) {
      std::vector<pollfd> fds = {{.fd = listener_, .events = POLLIN}};
      for (const auto& connection : unread_) {
        fds.push_back({.fd = connection.first, .events = POLLIN});
      }
      poll(fds.data(), fds.size(), 10);
      for (const pollfd& ready : fds) {
        if (ready.revents == 0) continue;
        if (ready.fd == listener_) {
          unread_[accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)] = "";
        } else if (!Serve(ready.fd)) {
          close(ready.fd);
          unread_.erase(ready.fd);
        }
      }
    }
  }

  // False if the connection is over.
  bool Serve(int fd) {
    std::array<char, 4096> buffer;
    const ssize_t size = read(fd, buffer.data(), buffer.size());
    if (size <= 0) return false;
    std::string& unread = unread_[fd];
    unread.append(buffer.data(), static_cast<size_t>(size));
    const size_t head = unread.find("\r\n\r\n");
    if (head == std::string::npos) return true;
    const size_t length = unread.find("Content-Length:");
    const size_t body =
        length < head ? std::stoul(unread.substr(length + 15)) : 0;
    if (unread.size() < head + 4 + body) return true;

    const std::string request = std::exchange(unread, "");
    if (absl::StartsWith(request, "GET /version"))
      return Send(fd, Http(200, R"({"gitVersion": "v1.34.3"})"));
    if (!absl::StrContains(request.substr(0, request.find('\r')), subject_)) {
      return true;
    }
    const MutexLock lock(mutex_);
    requests_.push_back(request);
    if (script_.empty()) return true;
    const std::string reply = script_.front();
    script_.pop_front();
    return reply != kHangUp && Send(fd, reply);
  }

  static bool Send(int fd, const std::string& reply) {
    return send(fd, reply.data(), reply.size(), MSG_NOSIGNAL) >= 0;
  }

  const std::string subject_;
  const int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
  std::deque<std::string> script_;
  std::map<int, std::string> unread_;
  Mutex mutex_;
  std::vector<std::string> requests_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_UNIT_CLIENT_SCRIPTED_SERVER_H_
