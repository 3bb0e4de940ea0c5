#include "cli/output/screen.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/output/terminal.h"

namespace lodestone {
namespace {

TEST(Printable, EscapesWhatCouldCommandATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\t\r\n\x7f"),
            R"(a\u001b[2J\u0009\u000d\u000a\u007f)");
  EXPECT_EQ(Printable("\xc2\x9b \xe2\x80\xae"), R"(\u009b \u202e)");
  EXPECT_EQ(PrintableLines("a\r\nb"), "a\\u000d\nb");
}

TEST(Printable, KeepsOtherTextAndShowsStrayBytes) {
  EXPECT_EQ(Printable("größe 節點 🧲"), "größe 節點 🧲");
  EXPECT_EQ(Printable("\x9b-\xe2\x80"), R"(\x9b-\xe2\x80)");
}

TEST(Screen, AlignsColumnsByCharactersAndNumbersToTheRight) {
  Screen screen({}, /*wide=*/false);
  screen.Table({{{"größe"}, Number(1234), {"last"}}, {{"a"}, Number(5), {""}}});
  EXPECT_EQ(screen.text(), "  größe  1,234  last\n  a          5\n");
}

TEST(Screen, FoldsALastCellUnderItself) {
  Screen screen({.width = 40}, /*wide=*/false);
  screen.Table({{{"n1"}, {"the pod does not tolerate gpu=a100:NoSchedule"}}});
  EXPECT_EQ(screen.text(),
            "  n1  the pod does not tolerate\n      gpu=a100:NoSchedule\n");
}

TEST(Screen, GapsNeitherLeadNorTrailNorPileUp) {
  Screen screen({}, /*wide=*/false);
  screen.Gap();
  screen.Line("a");
  screen.Gap();
  screen.Table({});
  screen.Gap();
  screen.Line("b");
  screen.Gap();
  EXPECT_EQ(screen.text(), "a\n\nb\n");
}

TEST(Screen, LeavesOutOnlyWhatSavesRoom) {
  EXPECT_EQ(Screen({}, /*wide=*/false).Shown(6, 5), 6);
  EXPECT_EQ(Screen({}, /*wide=*/false).Shown(7, 5), 5);
  EXPECT_EQ(Screen({}, /*wide=*/true).Shown(7, 5), 7);
}

}  // namespace
}  // namespace lodestone
