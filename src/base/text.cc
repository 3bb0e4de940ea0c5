#include "base/text.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace lodestone {
namespace {

constexpr absl::string_view kOffsetPayload = "offset";

// The length of the multi-byte character that opens `text`; zero if malformed.
size_t SequenceLength(absl::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool overlong =
      (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

bool StartsWithEightAscii(absl::string_view text) {
  uint64_t word = 0;
  if (text.size() < sizeof(word)) return false;
  std::memcpy(&word, text.data(), sizeof(word));
  return (word & 0x8080808080808080) == 0;
}

}  // namespace

size_t ValidUtf8Prefix(absl::string_view text) {
  absl::string_view rest = text;
  while (!rest.empty()) {
    if (StartsWithEightAscii(rest)) {
      rest.remove_prefix(8);
      continue;
    }
    const size_t length =
        static_cast<uint8_t>(rest[0]) < 0x80 ? 1 : SequenceLength(rest);
    if (length == 0) break;
    rest.remove_prefix(length);
  }
  return text.size() - rest.size();
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kMaxShown = 80;
  absl::string_view shown = text.substr(0, kMaxShown);
  shown = shown.substr(0, ValidUtf8Prefix(shown));
  return absl::StrCat("\"", absl::Utf8SafeCEscape(shown),
                      shown.size() < text.size() ? "...\"" : "\"");
}

std::string KeyInMessage(absl::string_view key) {
  // A little above the longest label key.
  constexpr size_t kMaxPlain = 320;
  const bool plain = !key.empty() && key.size() <= kMaxPlain &&
                     std::ranges::all_of(key, absl::ascii_isgraph);
  return plain ? std::string(key) : Quoted(key);
}

absl::Status ErrorAt(size_t offset, absl::string_view message) {
  return WithOffset(absl::InvalidArgumentError(message), offset);
}

absl::Status WithOffset(absl::Status status, size_t offset) {
  if (!status.ok()) {
    status.SetPayload(kOffsetPayload, absl::Cord(absl::StrCat(offset)));
  }
  return status;
}

std::optional<size_t> OffsetOf(const absl::Status& error) {
  const auto payload = error.GetPayload(kOffsetPayload);
  size_t offset = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &offset)) {
    return std::nullopt;
  }
  return offset;
}

absl::Status Locate(const absl::Status& status, absl::string_view text,
                    absl::string_view source) {
  if (status.ok()) return status;
  std::string place(source);
  if (const std::optional<size_t> offset = OffsetOf(status)) {
    const absl::string_view before = text.substr(0, *offset);
    absl::StrAppend(&place, source.empty() ? "line " : ":",
                    1 + std::count(before.begin(), before.end(), '\n'));
  }
  return place.empty() ? status : At(place, status);
}

}  // namespace lodestone
