#ifndef LODESTONE_CLIENT_AUTHORITY_H_
#define LODESTONE_CLIENT_AUTHORITY_H_

#include <string>

#include "absl/status/statusor.h"

namespace lodestone {

// Reads a file that must hold a PEM certificate. Were an empty one let through,
// the system's roots would be trusted in its place.
absl::StatusOr<std::string> ReadAuthority(const std::string& path);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_AUTHORITY_H_
