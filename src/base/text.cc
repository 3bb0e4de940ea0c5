#include "base/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace lodestone {
namespace {

bool StartsWithEightAscii(absl::string_view text) {
  uint64_t word = 0;
  if (text.size() < sizeof(word)) return false;
  std::memcpy(&word, text.data(), sizeof(word));
  return (word & 0x8080808080808080) == 0;
}

std::string Escape(absl::string_view text, bool keep_lines) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    if (!next.valid) {
      absl::StrAppend(&out, "\\x", absl::Hex(next.code));
    } else if (next.IsControl() && !(keep_lines && next.code == '\n')) {
      absl::StrAppend(&out, "\\u", absl::Hex(next.code, absl::kZeroPad4));
    } else {
      out.append(text.data(), next.size);
    }
    text.remove_prefix(next.size);
  }
  return out;
}

}  // namespace

Character FirstCharacter(absl::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code = 0;
  if (rapidjson::UTF8<>::Decode(stream, &code))
    return {code, stream.Tell(), true};
  return {static_cast<uint8_t>(text[0]), 1, false};
}

size_t ValidUtf8Prefix(absl::string_view text) {
  absl::string_view rest = text;
  while (!rest.empty()) {
    if (StartsWithEightAscii(rest)) {
      rest.remove_prefix(8);
      continue;
    }
    const Character next = FirstCharacter(rest);
    if (!next.valid) break;
    rest.remove_prefix(next.size);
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

std::string Printable(absl::string_view text) {
  return Escape(text, /*keep_lines=*/false);
}

std::string PrintableLines(absl::string_view text) {
  return Escape(text, /*keep_lines=*/true);
}

std::string Excerpt(absl::string_view text) {
  constexpr size_t kMaxBytes = 1024;
  const absl::string_view kept =
      text.substr(0, ValidUtf8Prefix(text.substr(0, kMaxBytes)));
  return absl::StrCat(
      absl::StrJoin(
          absl::StrSplit(kept, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()),
          " "),
      kept.size() < text.size() ? "..." : "");
}

bool IsNear(absl::string_view a, absl::string_view b, int edits) {
  while (!a.empty() && !b.empty() &&
         absl::ascii_tolower(a[0]) == absl::ascii_tolower(b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= edits;
  if (edits == 0) return false;
  const bool swapped =
      a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return IsNear(a.substr(1), b, edits - 1) ||
         IsNear(a, b.substr(1), edits - 1) ||
         IsNear(a.substr(1), b.substr(1), edits - 1) ||
         (swapped && IsNear(a.substr(2), b.substr(2), edits - 1));
}

}  // namespace lodestone
