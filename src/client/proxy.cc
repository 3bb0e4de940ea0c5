#include "client/proxy.h"

#include <arpa/inet.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/environment.h"

namespace lodestone {
namespace {

using Address = std::bitset<128>;

// The upper-case name wins.
std::string Variable(const char* name) {
  const std::string value = EnvironmentVariable(name);
  return value.empty()
             ? EnvironmentVariable(absl::AsciiStrToLower(name).c_str())
             : value;
}

// An IPv4 address comes in its IPv6 form.
std::optional<Address> ParseAddress(absl::string_view text) {
  text = absl::StripSuffix(absl::StripPrefix(text, "["), "]");
  const std::string ipv6 =
      absl::StrCat(absl::StrContains(text, ':') ? "" : "::ffff:", text);
  std::array<uint8_t, 16> bytes{};
  if (!absl::StrContains(text, ':') && !absl::StrContains(text, '.'))
    return std::nullopt;
  if (inet_pton(AF_INET6, ipv6.c_str(), bytes.data()) != 1) return std::nullopt;
  Address address;
  for (const uint8_t byte : bytes) address = address << 8 | Address(byte);
  return address;
}

// `entry` is one item of NO_PROXY.
bool Excludes(absl::string_view entry, const std::string& host,
              const std::string& port) {
  if (entry == "*") return true;
  const std::optional<Address> address = ParseAddress(host);
  if (const size_t slash = entry.find('/'); slash != absl::string_view::npos) {
    const std::optional<Address> network = ParseAddress(entry.substr(0, slash));
    const size_t width = absl::StrContains(entry, ':') ? 128 : 32;
    size_t bits = 0;
    return address && network &&
           absl::SimpleAtoi(entry.substr(slash + 1), &bits) && bits <= width &&
           ((*address ^ *network) >> (width - bits)).none();
  }
  if (!ParseAddress(entry)) absl::ConsumeSuffix(&entry, ":" + port);
  if (address) return address == ParseAddress(entry);
  // With a leading dot it stands for subdomains alone.
  if (absl::ConsumePrefix(&entry, "*.") || absl::ConsumePrefix(&entry, ".") ||
      host != entry) {
    return !entry.empty() && absl::EndsWith(host, absl::StrCat(".", entry));
  }
  return true;
}

}  // namespace

std::string ProxyFromEnvironment(const Url& server) {
  std::string proxy =
      Variable(server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const std::string host = absl::AsciiStrToLower(server.host);
  if (proxy.empty() || host == "localhost") return "";
  const std::string excluded =
      "127.0.0.0/8,::1," + absl::AsciiStrToLower(Variable("NO_PROXY"));
  for (const absl::string_view entry : absl::StrSplit(excluded, ',')) {
    if (Excludes(absl::StripAsciiWhitespace(entry), host, server.port))
      return "";
  }
  return absl::StrContains(proxy, "://") ? proxy : "http://" + proxy;
}

}  // namespace lodestone
