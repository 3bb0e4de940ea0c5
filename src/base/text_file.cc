#include "base/text_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cwchar>
#include <locale>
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
  const size_t high = bytes[0] == '\xFE' ? 0 : 1;
  std::u16string units;
  for (size_t i = 2; i + 1 < bytes.size(); i += 2)
    units.push_back(static_cast<uint8_t>(bytes[i + high]) << 8 |
                    static_cast<uint8_t>(bytes[i + 1 - high]));
  out.resize(3 * units.size());
  auto* const begin = reinterpret_cast<char8_t*>(out.data());
  char8_t* written = begin;
  const char16_t* read = units.data();
  const char16_t* const end = read + units.size();
  std::mbstate_t state{};
  // Unlike iconv, this loads no module, which a static program could not.
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(
      std::locale::classic())
      .out(state, units.data(), end, read, begin, begin + out.size(), written);
  out.resize(written - begin);
  if (read == end && bytes.size() % 2 == 0) return absl::OkStatus();
  return ErrorAt(out.size(), read == end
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
