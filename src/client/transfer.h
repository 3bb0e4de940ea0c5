// One HTTP exchange with the API server, over libcurl.

#ifndef LODESTONE_CLIENT_TRANSFER_H_
#define LODESTONE_CLIENT_TRANSFER_H_

#include <curl/curl.h>

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/credentials.h"
#include "client/identity.h"

namespace lodestone {

inline constexpr absl::string_view kProtobufType =
    "application/vnd.kubernetes.protobuf";

struct Request {
  std::string method = "GET";
  // With its query, escaped.
  std::string path;
  std::string accept = std::string(kProtobufType);
  std::string content_type = "application/json";
  std::string body;
};

struct Reply {
  // OK for a whole 2xx reply. Otherwise the server's error as ErrorOfReply()
  // gives it, or the receiver's, or Unavailable for a fault on the way.
  absl::Status status;
  // Zero if no reply began.
  int http_status = 0;
  // How often the request may have reached the server. libcurl sends it again,
  // unasked, if a connection that it reused closes without a word.
  int sends = 0;
  // Zero if the server named no delay.
  absl::Duration retry_after;
  // Of a 2xx reply that had no receiver.
  std::string body;
};

struct MultiCleanup {
  void operator()(CURLM* multi) const { curl_multi_cleanup(multi); }
};
// A pool of connections, and the transfers on them.
using Multi = std::unique_ptr<CURLM, MultiCleanup>;

// Runs, as `multi` is driven, from construction until it ends or is destroyed.
class Transfer {
 public:
  using Receiver = std::function<absl::Status(absl::string_view)>;

  // With a `receiver`, the body of a 2xx reply is streamed to it over HTTP/1.1,
  // where reading slowly slows the sender. With none, the transfer shares an
  // HTTP/2 connection if it can. `credentials` must outlive this.
  Transfer(CURLM* multi, const Credentials& credentials, IdentityPtr identity,
           const Request& request, Receiver receiver = nullptr);
  ~Transfer();
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return easy_; }
  const IdentityPtr& identity() const { return identity_; }

  // Call once, with libcurl's result, or with any error to give up early.
  Reply Finish(CURLcode result);

 private:
  void Route(const Credentials& credentials, const std::string& path);
  void Secure(const Credentials& credentials);
  void AddHeader(const std::string& header);
  int HttpStatus() const;
  absl::Status Receive(absl::string_view bytes);

  static int OnSend(void* self, char*, char*, int, int);
  static size_t OnBytes(char* data, size_t, size_t size, void* self);

  CURLM* const multi_;
  CURL* const easy_;
  const std::string& server_;
  const IdentityPtr identity_;
  const Receiver receiver_;
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  Reply reply_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_TRANSFER_H_
