// Text that people wrote: its encoding, and how to show it safely.

#ifndef LODESTONE_BASE_TEXT_H_
#define LODESTONE_BASE_TEXT_H_

#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

struct Character {
  // The C0 and C1 controls, and Unicode's separators and marks of direction.
  bool IsControl() const {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C ||
           code == 0x200E || code == 0x200F ||
           (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
  }

  // A byte that is not well-formed UTF-8 comes alone, as its own code.
  unsigned code;
  size_t size;
  bool valid;
};

// `text` is not empty.
Character FirstCharacter(absl::string_view text);

// The length of the longest prefix of `text` that is well-formed UTF-8.
size_t ValidUtf8Prefix(absl::string_view text);

// Escapes whatever could move a terminal's cursor, reorder text or begin a
// line: control characters, and bytes that are not UTF-8.
std::string Printable(absl::string_view text);
// The same, but line breaks stay.
std::string PrintableLines(absl::string_view text);

// `text` in quotes, escaped and cut short, for use in a message.
std::string Quoted(absl::string_view text);

// Another component's words, on one line and cut short, for use in a sentence.
// They are not escaped.
std::string Excerpt(absl::string_view text);

// `key` as it is, unless it could be mistaken for anything else: then Quoted.
std::string KeyInMessage(absl::string_view key);

// Whether at most `edits` insertions, deletions, changes and swaps of letters
// make `a` into `b`. Letter case does not count.
bool IsNear(absl::string_view a, absl::string_view b, int edits);

}  // namespace lodestone

#endif  // LODESTONE_BASE_TEXT_H_
