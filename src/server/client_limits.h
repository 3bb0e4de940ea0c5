#ifndef LODESTONE_SERVER_CLIENT_LIMITS_H_
#define LODESTONE_SERVER_CLIENT_LIMITS_H_

#include <cstddef>

#include "absl/time/time.h"

namespace lodestone {

// What one listener allows its clients. docs/api.md states these figures.
struct ClientLimits {
  size_t header_bytes = size_t{32} << 10;
  // Holds 5,000 whole nodes of 50 KiB each.
  size_t body_bytes = size_t{256} << 20;
  // For all bodies being read or answered. Once it is spent, a body is refused
  // unless it is within `small_body_bytes`, so that binds still get through.
  size_t total_body_bytes = size_t{512} << 20;
  size_t small_body_bytes = size_t{64} << 10;
  // kube-scheduler opens one for each bind in flight.
  size_t connections = 4096;

  // For a TLS handshake, and for a header from its first byte.
  absl::Duration header_timeout = absl::Seconds(10);
  // For a request's body, and again for the response.
  absl::Duration body_timeout = absl::Seconds(60);
  // Longer than kube-scheduler's 90 s, so that it is the one to hang up.
  absl::Duration idle_timeout = absl::Seconds(120);
};

// Anyone may reach the health listener, and none of its routes takes a body.
inline constexpr ClientLimits kHealthLimits = {.body_bytes = 1024,
                                               .connections = 256};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_CLIENT_LIMITS_H_
