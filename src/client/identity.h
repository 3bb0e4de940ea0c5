#ifndef LODESTONE_CLIENT_IDENTITY_H_
#define LODESTONE_CLIENT_IDENTITY_H_

#include <memory>
#include <string>

#include "absl/time/time.h"

namespace lodestone {

// The secrets that one request shows the API server, and the authority that it
// trusts. Any may be empty.
struct Identity {
  std::string token;
  // PEM.
  std::string certificate;
  std::string key;
  std::string authority;
  absl::Time expiry = absl::InfiniteFuture();
};

using IdentityPtr = std::shared_ptr<const Identity>;

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_IDENTITY_H_
