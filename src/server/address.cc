#include "server/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"

namespace lodestone {

bool IsIpLiteral(absl::string_view host) {
  const bool v6 = absl::ConsumePrefix(&host, "[");
  if (v6 && !absl::ConsumeSuffix(&host, "]")) return false;
  in6_addr parsed{};
  return inet_pton(v6 ? AF_INET6 : AF_INET, std::string(host).c_str(),
                   &parsed) == 1;
}

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == absl::string_view::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > std::numeric_limits<uint16_t>::max()) {
    return Invalid(Quoted(text),
                   " is not HOST:PORT with a port from 0 to 65535");
  }
  absl::string_view host = text.substr(0, colon);
  if (host.empty()) host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";
  if (!IsIpLiteral(host)) {
    return Invalid("host ", Quoted(host),
                   " is not localhost, an IPv4 address or an IPv6 address "
                   "in brackets");
  }
  return Address{
      .ip = std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]")),
      .port = static_cast<uint16_t>(port)};
}

bool Address::IsLoopback() const {
  in6_addr v6{};
  if (inet_pton(AF_INET6, ip.c_str(), &v6) != 1) {
    return absl::StartsWith(ip, "127.");
  }
  return IN6_IS_ADDR_LOOPBACK(&v6) ||
         (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
}

std::string Address::ToString() const {
  return absl::StrContains(ip, ':') ? absl::StrCat("[", ip, "]:", port)
                                    : absl::StrCat(ip, ":", port);
}

}  // namespace lodestone
