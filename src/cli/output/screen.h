#ifndef LODESTONE_CLI_OUTPUT_SCREEN_H_
#define LODESTONE_CLI_OUTPUT_SCREEN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "cli/output/terminal.h"

namespace lodestone {

// Colour only ever repeats what the words say.
enum class Tone : uint8_t { kPlain, kStrong, kFaint, kGood, kBad, kWarning };

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
  // Whether it is aligned to the right.
  bool number = false;
};
using Row = std::vector<Cell>;

// Lays text out for people. All that it is given is made Printable.
class Screen {
 public:
  // A `wide` screen leaves nothing out to save room.
  Screen(Terminal terminal, bool wide) : terminal_(terminal), wide_(wide) {}

  bool wide() const { return wide_; }
  // How many of `count` items to show where there is room for `room`.
  size_t Shown(size_t count, size_t room) const;

  void Line(absl::string_view text, Tone tone = Tone::kPlain,
            size_t indent = 0);
  // Aligns the columns. A row's last cell takes no part in that, and is folded
  // to the terminal's width.
  void Table(const std::vector<Row>& rows, size_t indent = 2);
  // An empty line before whatever comes next, unless that is the first.
  void Gap() { gap_ = !text_.empty(); }

  const std::string& text() const { return text_; }

 private:
  std::string Painted(absl::string_view text, Tone tone) const;
  // Ends a line that has reached `column`.
  void Fold(absl::string_view text, Tone tone, size_t column, size_t margin);

  const Terminal terminal_;
  const bool wide_;
  std::string text_;
  bool gap_ = false;
};

Row Header(const std::vector<std::string>& titles);
Cell Number(int64_t value, Tone tone = Tone::kPlain);

// "a, b +3", where `names` are some of `total`.
std::string SomeOf(const std::vector<std::string>& names, int64_t total);

}  // namespace lodestone

#endif  // LODESTONE_CLI_OUTPUT_SCREEN_H_
