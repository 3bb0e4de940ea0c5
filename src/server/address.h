#ifndef LODESTONE_SERVER_ADDRESS_H_
#define LODESTONE_SERVER_ADDRESS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// Where a server listens.
struct Address {
  // Reads "HOST:PORT". The host is an IPv4 address, an IPv6 address in
  // brackets, "localhost", or nothing for every IPv4 interface. Other names are
  // refused: whether they are loopback could change after the check.
  static absl::StatusOr<Address> Parse(absl::string_view text);

  bool IsLoopback() const;
  std::string ToString() const;

  // An IP address, without brackets.
  std::string ip = "127.0.0.1";
  // Zero asks for any free port.
  uint16_t port = 0;
};

// Whether `host` is an IPv4 address, or an IPv6 address in brackets.
bool IsIpLiteral(absl::string_view host);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_ADDRESS_H_
