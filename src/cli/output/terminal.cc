#include "cli/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/environment.h"

namespace lodestone {
namespace {

constexpr size_t kDefaultWidth = 80;

}  // namespace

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
