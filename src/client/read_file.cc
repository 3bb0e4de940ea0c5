#include "client/read_file.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace lodestone {
namespace {

absl::Status CannotRead(const std::string& path, int error) {
  return {error == ENOENT ? absl::StatusCode::kNotFound
                          : absl::StatusCode::kInvalidArgument,
          absl::StrCat("cannot read ", path, ": ",
                       std::generic_category().message(error))};
}

}  // namespace

absl::StatusOr<std::string> ReadCredentialFile(const std::string& path) {
  constexpr size_t kMaxBytes = size_t{16} << 20;
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return CannotRead(path, errno);
  const absl::Cleanup close = [file] { std::fclose(file); };
  std::string content;
  std::array<char, 4096> buffer;
  while (const size_t size =
             std::fread(buffer.data(), 1, buffer.size(), file)) {
    content.append(buffer.data(), size);
    if (content.size() > kMaxBytes) return CannotRead(path, EFBIG);
  }
  if (std::ferror(file) != 0) return CannotRead(path, errno);
  return content;
}

absl::StatusOr<std::string> ReadAuthority(const std::string& path) {
  absl::StatusOr<std::string> pem = ReadCredentialFile(path);
  if (!pem.ok()) return Invalid(pem.status().message());
  if (!absl::StrContains(*pem, "-----BEGIN ")) {
    return Invalid(path + " holds no PEM certificate");
  }
  return pem;
}

}  // namespace lodestone
