#include "base/counts.h"

#include <gtest/gtest.h>

namespace lodestone {
namespace {

TEST(Grouped, PutsCommasBetweenThousands) {
  EXPECT_EQ(Grouped(999), "999");
  EXPECT_EQ(Grouped(-100), "-100");
  EXPECT_EQ(Grouped(1'500'000), "1,500,000");
}

TEST(Several, IsSingularOnlyForOne) {
  EXPECT_EQ(Several(0, "pod"), "0 pods");
  EXPECT_EQ(Several(1, "pod"), "1 pod");
  EXPECT_EQ(Several(5000, "pod"), "5,000 pods");
}

}  // namespace
}  // namespace lodestone
