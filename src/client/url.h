#ifndef LODESTONE_CLIENT_URL_H_
#define LODESTONE_CLIENT_URL_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

struct Url {
  std::string scheme;
  // An IPv6 address is in brackets.
  std::string host;
  // The scheme's own, if none was written.
  std::string port;
  // With no trailing slash.
  std::string path;
  bool has_user = false;
};

std::optional<Url> ParseUrl(const std::string& text);

// Makes `text` one segment of a path, or one value of a query.
std::string PercentEncoded(absl::string_view text);

// An object's name in a path. Dot segments and empty ones would name something
// else, such as the collection of all pods. No object can have such a name, nor
// the one put in its place.
std::string PathSegment(absl::string_view name);

// Puts an IPv6 address in brackets.
std::string HostForUrl(const std::string& host);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_URL_H_
