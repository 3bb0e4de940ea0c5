// HTTP as handlers see it, free of the library that carries it.

#ifndef LODESTONE_SERVER_HTTP_HTTP_H_
#define LODESTONE_SERVER_HTTP_HTTP_H_

#include <functional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace lodestone {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  // The first header called `name`, in any letter case; empty if there is none.
  absl::string_view Header(absl::string_view name) const;

  // HEAD arrives as GET.
  std::string method;
  // Without the query.
  std::string path;
  HttpHeaders headers;
  std::string body;
  bool tls = false;
  // Whether the client connected to a loopback address.
  bool loopback = false;
  // Stopped once the client has hung up.
  std::stop_token abandoned;
};

struct HttpResponse {
  static HttpResponse Json(std::string body);
  // One line of plain text.
  static HttpResponse Text(int status, absl::string_view line);
  // The message of `error`, under the HTTP status closest to its code.
  static HttpResponse Error(const absl::Status& error);

  int status = 200;
  // A literal.
  absl::string_view content_type;
  std::string body;
  // Sent as they are, so never made from a client's text.
  HttpHeaders headers;
  // Marks a 200 whose body reports an error, as filter's and bind's can.
  bool failed = false;
};

// Must be called exactly once, from any thread.
using Responder = std::function<void(HttpResponse)>;
using HttpHandler = std::function<void(HttpRequest, Responder)>;

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_HTTP_H_
