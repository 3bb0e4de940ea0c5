// What may be written to a terminal, and how.

#ifndef LODESTONE_CLI_OUTPUT_TERMINAL_H_
#define LODESTONE_CLI_OUTPUT_TERMINAL_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

// `text` with each character that could command a terminal or reorder a line
// written as "\u001b", and each byte that is not UTF-8 as "\xff".
std::string Printable(absl::string_view text);
// The same, but line breaks stay. JSON keeps its meaning.
std::string PrintableLines(absl::string_view text);

struct Terminal {
  // Plain and endless, unless `descriptor` is a terminal. Heeds $NO_COLOR and
  // TERM=dumb.
  static Terminal Of(int descriptor);

  bool colour = false;
  // In characters. Zero if lines are not to be folded.
  size_t width = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_OUTPUT_TERMINAL_H_
