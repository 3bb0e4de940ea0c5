
#include "client/authority.h"

#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/text_file.h"

namespace lodestone {

absl::StatusOr<std::string> ReadAuthority(const std::string& path) {
  absl::StatusOr<std::string> pem = ReadFile(path);
  if (!pem.ok()) return Invalid(pem.status().message());
  if (!absl::StrContains(*pem, "-----BEGIN "))
    return Invalid(path + " holds no PEM certificate");
  return pem;
}

}  // namespace lodestone
