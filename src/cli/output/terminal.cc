#include "cli/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/environment.h"
#include "base/text.h"

namespace lodestone {
namespace {

constexpr size_t kDefaultWidth = 80;

// The C0 and C1 controls, and Unicode's separators and marks of direction.
bool IsControl(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C ||
         code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

// `text` is well-formed.
void AppendEscaped(absl::string_view text, bool keep_lines, std::string& out) {
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const int ones = std::countl_one(lead);
    const size_t length = std::max(ones, 1);
    uint32_t code = lead & (0x7FU >> ones);
    for (size_t i = 1; i < length; ++i) {
      code = code << 6 | (static_cast<uint8_t>(text[i]) & 0x3F);
    }
    if (IsControl(code) && !(keep_lines && code == '\n')) {
      absl::StrAppend(&out, "\\u", absl::Hex(code, absl::kZeroPad4));
    } else {
      out.append(text.data(), length);
    }
    text.remove_prefix(length);
  }
}

std::string Escape(absl::string_view text, bool keep_lines) {
  std::string out;
  out.reserve(text.size());
  while (true) {
    const size_t valid = ValidUtf8Prefix(text);
    AppendEscaped(text.substr(0, valid), keep_lines, out);
    if (valid == text.size()) return out;
    absl::StrAppend(&out, "\\x", absl::Hex(static_cast<uint8_t>(text[valid])));
    text.remove_prefix(valid + 1);
  }
}

}  // namespace

std::string Printable(absl::string_view text) {
  return Escape(text, /*keep_lines=*/false);
}

std::string PrintableLines(absl::string_view text) {
  return Escape(text, /*keep_lines=*/true);
}

Terminal Terminal::Of(int descriptor) {
  if (isatty(descriptor) == 0 || EnvironmentVariable("TERM") == "dumb")
    return {};
  winsize size{};
  const bool known =
      ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return {.colour = EnvironmentVariable("NO_COLOR").empty(),
          .width = known ? size.ws_col : kDefaultWidth};
}

}  // namespace lodestone
