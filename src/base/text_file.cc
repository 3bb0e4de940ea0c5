#include "base/text_file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <new>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace lodestone {
namespace {

constexpr off_t kMapFrom = off_t{16} << 20;
constexpr size_t kMaxSmallMebibytes = 16;
constexpr size_t kMaxPipeMebibytes = 4096;

// `bytes` begin with a byte order mark.
absl::Status ConvertUtf16(absl::string_view bytes, std::string& out) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return Invalid("this system's iconv cannot read UTF-16");
  const absl::Cleanup closer = [&] { iconv_close(converter); };
  out.resize(bytes.size() / 2 * 3 + 1);
  char* from = const_cast<char*>(bytes.data());  // Never written to.
  char* to = out.data();
  size_t unread = bytes.size();
  size_t room = out.size();
  iconv(converter, &from, &unread, &to, &room);
  out.resize(out.size() - room);
  if (unread == 0) return absl::OkStatus();
  return ErrorAt(out.size(), unread == 1
                                 ? "invalid UTF-16: the text ends too early"
                                 : "invalid UTF-16: an unpaired surrogate");
}

std::string NameOfFile(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

absl::Status SystemError(absl::string_view source) {
  const int error = errno;
  return {error == ENOENT ? absl::StatusCode::kNotFound
                          : absl::StatusCode::kInvalidArgument,
          absl::StrCat(source, ": ", std::generic_category().message(error))};
}

absl::StatusOr<std::string> ReadToEnd(int file, absl::string_view source,
                                      size_t max_mebibytes) {
  std::string bytes;
  std::vector<char> block(size_t{64} << 10);
  while (bytes.size() <= max_mebibytes << 20) {
    const ssize_t count = read(file, block.data(), block.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(block.data(), count);
    } else if (errno != EINTR) {
      return SystemError(source);
    }
  }
  return Invalid(source, ": there is no end to it within ",
                 Grouped(static_cast<int64_t>(max_mebibytes)), " MiB");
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
      return visit({static_cast<const char*>(bytes), size});
    }
  }
  // A device is a terminal, or else something endless.
  ASSIGN_OR_RETURN(const std::string bytes,
                   ReadToEnd(file, source,
                             S_ISCHR(info.st_mode) ? kMaxSmallMebibytes
                                                   : kMaxPipeMebibytes));
  return visit(bytes);
}

}  // namespace

absl::Status ReadText(absl::string_view bytes, absl::string_view source,
                      TextVisitor visit) {
  if (absl::StartsWith(bytes, "\x1F\x8B")) {
    return Locate(Invalid("compressed with gzip; unpack it first"), "", source);
  }
  std::string converted;
  absl::string_view text = bytes;
  if (absl::StartsWith(bytes, "\xFF\xFE") ||
      absl::StartsWith(bytes, "\xFE\xFF")) {
    const absl::Status status = ConvertUtf16(bytes, converted);
    if (!status.ok()) return Locate(status, converted, source);
    text = converted;
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  // Every later error would be put on line 1.
  if (!absl::StrContains(text, '\n') && absl::StrContains(text, '\r')) {
    return Locate(ErrorAt(0,
                          "lines end in a carriage return (CR) alone; save the "
                          "file with LF or CRLF"),
                  text, source);
  }
  return Locate(visit(text), text, source);
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return SystemError(path);
  const absl::Cleanup closer = [file] { close(file); };
  return ReadToEnd(file, path, kMaxSmallMebibytes);
}

absl::Status ReadBytes(const std::string& path, TextVisitor visit) {
  const std::string source = NameOfFile(path);
  const int file = path == "-" ? dup(STDIN_FILENO)
                               : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return SystemError(source);
  const absl::Cleanup closer = [file] { close(file); };
  try {
    return ReadOpenFile(file, source, visit);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        source + ": there is not enough memory to read it");
  }
}

absl::Status ReadTextFile(const std::string& path, TextVisitor visit) {
  return ReadBytes(path, [&](absl::string_view bytes) {
    return ReadText(bytes, NameOfFile(path), visit);
  });
}

}  // namespace lodestone
