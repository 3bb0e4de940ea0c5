#include "cli/output/progress.h"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/text.h"
#include "cli/output/screen.h"
#include "cli/output/terminal.h"

namespace lodestone {
namespace {

constexpr absl::Duration kInterval = absl::Milliseconds(250);
constexpr absl::string_view kWipeLine = "\r\x1b[K";

}  // namespace

void Progress::Begin(const std::string& step) {
  Clear();
  count_ = 0;
  const size_t width = Terminal::Of(STDERR_FILENO).width;
  if (width == 0) return;
  painter_.emplace(kInterval, [this, width, step = Printable(step)] {
    const int64_t count = count_;
    std::string line =
        absl::StrCat(step, "... ", count > 0 ? Grouped(count) : "");
    // A line that wraps cannot be wiped.
    line.resize(ValidUtf8Prefix(absl::string_view(line).substr(0, width - 1)));
    std::cerr << absl::StrCat(kWipeLine, line);
    shown_ = true;
  });
}

void Progress::Clear() {
  painter_.reset();
  if (std::exchange(shown_, false)) std::cerr << kWipeLine;
}

}  // namespace lodestone
