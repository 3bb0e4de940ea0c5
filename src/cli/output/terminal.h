// What may be written to a terminal, and how.

#ifndef LODESTONE_CLI_OUTPUT_TERMINAL_H_
#define LODESTONE_CLI_OUTPUT_TERMINAL_H_

#include <cstddef>

namespace lodestone {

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
