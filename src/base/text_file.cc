#include "base/text_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace lodestone {
namespace {

constexpr off_t kMapFrom = off_t{16} << 20;
constexpr size_t kMaxPipeBytes = size_t{4} << 30;

void AppendUtf8(uint32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80U >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  }
}

absl::Status AppendUtf16(absl::string_view bytes, bool big_endian,
                         std::string& out) {
  const auto take = [&]() -> uint32_t {
    const auto high = static_cast<uint8_t>(bytes[big_endian ? 0 : 1]);
    const auto low = static_cast<uint8_t>(bytes[big_endian ? 1 : 0]);
    bytes.remove_prefix(2);
    return high << 8 | low;
  };
  out.reserve(bytes.size() / 2);
  while (bytes.size() >= 2) {
    uint32_t code = take();
    if ((code & 0xF800) == 0xD800) {
      const uint32_t second = bytes.size() >= 2 ? take() : 0;
      if (code >= 0xDC00 || (second & 0xFC00) != 0xDC00) {
        return ErrorAt(out.size(), "invalid UTF-16: an unpaired surrogate");
      }
      code = 0x10000 + ((code & 0x3FF) << 10 | (second & 0x3FF));
    }
    AppendUtf8(code, out);
  }
  if (bytes.empty()) return absl::OkStatus();
  return ErrorAt(out.size(), "invalid UTF-16: the text ends too early");
}

absl::Status SystemError(absl::string_view source) {
  const int error = errno;
  return {error == ENOENT ? absl::StatusCode::kNotFound
                          : absl::StatusCode::kInvalidArgument,
          absl::StrCat(source, ": ", std::generic_category().message(error))};
}

absl::StatusOr<std::string> ReadToEnd(int file, absl::string_view source) {
  std::string bytes;
  std::vector<char> block(size_t{64} << 10);
  while (bytes.size() < kMaxPipeBytes) {
    const ssize_t count = read(file, block.data(), block.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(block.data(), count);
    } else if (errno != EINTR) {
      return SystemError(source);
    }
  }
  return Invalid(source, ": more than 4 GiB; save it to a file first");
}

absl::Status ReadOpenFile(int file, absl::string_view source,
                          TextVisitor visit) {
  struct stat info {};
  if (fstat(file, &info) == 0 && S_ISREG(info.st_mode) &&
      info.st_size >= kMapFrom && lseek(file, 0, SEEK_CUR) == 0) {
    const auto size = static_cast<size_t>(info.st_size);
    void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes != MAP_FAILED) {
      const absl::Cleanup unmap = [&] { munmap(bytes, size); };
      return ReadText({static_cast<const char*>(bytes), size}, source, visit);
    }
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadToEnd(file, source));
  return ReadText(bytes, source, visit);
}

}  // namespace

absl::Status ReadText(absl::string_view bytes, absl::string_view source,
                      TextVisitor visit) {
  if (absl::StartsWith(bytes, "\x1F\x8B")) {
    return Locate(Invalid("compressed with gzip; unpack it first"), "", source);
  }
  // Without a byte order mark, UTF-16 shows in the NUL of its first character.
  const bool two = bytes.size() >= 2;
  const bool big = absl::StartsWith(bytes, "\xFE\xFF") ||
                   (two && bytes[0] == '\0' && bytes[1] != '\0');
  const bool little = absl::StartsWith(bytes, "\xFF\xFE") ||
                      (two && bytes[0] != '\0' && bytes[1] == '\0');
  std::string converted;
  absl::string_view text = bytes;
  if (big || little) {
    const absl::Status status = AppendUtf16(bytes, big, converted);
    if (!status.ok()) return Locate(status, converted, source);
    text = converted;
  }
  while (absl::ConsumePrefix(&text, "\xEF\xBB\xBF")) {
  }
  // Lines that end in a carriage return alone.
  if (!absl::StrContains(text, '\n') && absl::StrContains(text, '\r')) {
    converted = std::string(text);
    std::replace(converted.begin(), converted.end(), '\r', '\n');
    text = converted;
  }
  return Locate(visit(text), text, source);
}

absl::Status ReadTextFile(const std::string& path, TextVisitor visit) {
  if (path == "-") return ReadOpenFile(STDIN_FILENO, "standard input", visit);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return SystemError(path);
  const absl::Cleanup closer = [file] { close(file); };
  return ReadOpenFile(file, path, visit);
}

}  // namespace lodestone
