#ifndef LODESTONE_CLIENT_READ_FILE_H_
#define LODESTONE_CLIENT_READ_FILE_H_

#include <string>

#include "absl/status/statusor.h"

namespace lodestone {

// Reads a kubeconfig, token or certificate, of 16 MiB at most, from a file or a
// pipe. An error names `path`, and is NotFound only if there is no such file.
absl::StatusOr<std::string> ReadCredentialFile(const std::string& path);

// The same for a file that must hold a PEM certificate. Were an empty one let
// through, the system's roots would be trusted in its place.
absl::StatusOr<std::string> ReadAuthority(const std::string& path);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_READ_FILE_H_
