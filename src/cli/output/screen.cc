#include "cli/output/screen.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/counts.h"
#include "base/text.h"

namespace lodestone {
namespace {

// In the order of Tone.
constexpr auto kColours =
    std::to_array<absl::string_view>({"", "1", "2", "1;32", "1;31", "1;33"});
constexpr size_t kColumnGap = 2;
// With less room than this, a last cell goes on under the row instead.
constexpr size_t kMinFoldWidth = 28;

size_t WidthOf(absl::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

size_t Screen::Shown(size_t count, size_t room) const {
  // "And 1 more" would take the line that it saves.
  return wide_ || count <= room + 1 ? count : room;
}

void Screen::Line(absl::string_view text, Tone tone, size_t indent) {
  Table({{{std::string(text), tone}}}, indent);
}

void Screen::Table(const std::vector<Row>& rows, size_t indent) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (i + 1 == row.size() && !row[i].number) continue;
      widths[i] = std::max(widths[i], WidthOf(Printable(row[i].text)));
    }
  }
  for (const Row& row : rows) {
    if (std::exchange(gap_, false)) text_ += '\n';
    text_.append(indent, ' ');
    size_t column = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const Cell& cell = row[i];
      const std::string text = Printable(cell.text);
      if (i + 1 == row.size() && !cell.number) {
        Fold(text, cell.tone, column, indent + 2 * kColumnGap);
        break;
      }
      const std::string padding(widths[i] - WidthOf(text), ' ');
      absl::StrAppend(&text_, cell.number ? padding : "",
                      Painted(text, cell.tone), cell.number ? "" : padding);
      text_.append(kColumnGap, ' ');
      column += widths[i] + kColumnGap;
    }
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }
}

std::string Screen::Painted(absl::string_view text, Tone tone) const {
  if (!terminal_.colour || tone == Tone::kPlain || text.empty()) {
    return std::string(text);
  }
  return absl::StrCat("\x1b[", kColours[static_cast<size_t>(tone)], "m", text,
                      "\x1b[0m");
}

void Screen::Fold(absl::string_view text, Tone tone, size_t column,
                  size_t margin) {
  const size_t width = terminal_.width;
  if (column + kMinFoldWidth <= width) margin = column;
  std::string line;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    const size_t reached = column + WidthOf(line);
    if (width > 0 && reached > margin && reached + 1 + WidthOf(word) > width) {
      text_ += Painted(std::exchange(line, ""), tone);
      text_.erase(text_.find_last_not_of(' ') + 1);
      absl::StrAppend(&text_, "\n", std::string(margin, ' '));
      column = margin;
    }
    absl::StrAppend(&line, line.empty() ? "" : " ", word);
  }
  text_ += Painted(line, tone);
}

Row Header(const std::vector<std::string>& titles) {
  Row row;
  row.reserve(titles.size());
  for (const std::string& title : titles) row.push_back({title, Tone::kFaint});
  return row;
}

Cell Number(int64_t value, Tone tone) {
  return {.text = Grouped(value), .tone = tone, .number = true};
}

std::string SomeOf(const std::vector<std::string>& names, int64_t total) {
  std::string text = absl::StrJoin(names, ", ");
  if (total > std::ssize(names)) {
    absl::StrAppend(&text, " +", Grouped(total - std::ssize(names)));
  }
  return text;
}

}  // namespace lodestone
