#include "cel/expression.h"

#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace lodestone::cel {
namespace {

Value MapOf(const std::string& key, Value value, bool defaults = false) {
  return {Map{MakeParts({std::move(value)}, {{key}}), defaults}};
}

void ExpectAll(const std::string& expected,
               std::initializer_list<std::string> texts) {
  const Value device =
      MapOf("attributes",
            MapOf("gpu", MapOf("model", {std::string("Kite-40")}), true));
  for (const std::string& text : texts) {
    const absl::StatusOr<Expression> parsed = Expression::Parse(text);
    const Value value = parsed.ok() ? parsed->Evaluate(device) : Declined("");
    const auto* failure = value.As<Failure>();
    EXPECT_EQ(failure ? (failure->is_declined ? "declined" : "error")
              : *value.As<bool>() ? "true"
                                  : "false",
              expected)
        << text;
  }
}

TEST(ExpressionTest, ReadsADevice) {
  ExpectAll(
      "true",
      {"device.attributes['gpu'].model.lowerAscii().matches('^kite-[0-9]+$')",
       "int(device.attributes.gpu.model.substring(5)) * 2 == 80",
       "!has(device.attributes['nic'].speed)",
       "device.attributes['nic'].?speed.orValue(7) == 7",
       "cel.bind(g, device.attributes.gpu, 'model' in g ? true : g.x)",
       "['A', 'K'].exists(p, device.attributes.gpu.model.startsWith(p))"});
}

TEST(ExpressionTest, QuantitiesAndVersionsGoByTheirValues) {
  ExpectAll("true", {"quantity('1Gi') == quantity('1024Mi')",
                     "quantity('1G').isLessThan(quantity('1Gi'))",
                     "quantity('500m').add(1).compareTo(quantity('1.5')) == 0",
                     "semver('1.10.0').isGreaterThan(semver('1.9.9'))",
                     "semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10'))",
                     "semver('1.0.0-rc').isLessThan(semver('1.0.0'))",
                     "semver('1.2.3+a') == semver('1.2.3+b')",
                     "semver('1.2.3').minor() == 2",
                     "!isSemver('v1.2.3') && !isSemver('1.02.3')"});
  ExpectAll("error",
            {"quantity('1') == dyn(1)", "dyn(quantity('1')) < quantity('2')",
             "semver('1.2').major() == 1"});
}

TEST(ExpressionTest, AnErrorIsNotFalseUnlessLogicAbsorbsIt) {
  ExpectAll("error", {"device.attributes.gpu.speed == 1", "true && 1 / 0 == 1",
                      "9223372036854775807 + 1 > 0",
                      "[1, 0].all(i, 1 / i == 1)", "'é'.substring(2) == ''"});
  ExpectAll("false", {"device.attributes.gpu.speed == 1 && false",
                      "[0, 2].all(i, 1 / i == 1)", "dyn(1) == 'a'"});
}

TEST(ExpressionTest, WhatIsNotUnderstoodIsDeclined) {
  ExpectAll("declined", {"1u == 1u", "b'a' == b'a'", "url('a').getHost() == ''",
                         "other == 1", "1 +", "'nic' in device.attributes",
                         "1 / 0 == 1 || string(1.5) == ''"});
}

TEST(ExpressionTest, DepthAndWorkAreBounded) {
  std::string doubling = "x == x";
  std::string chain = "true";
  std::string loops = "true";
  for (int i = 0; i < 30; ++i)
    doubling = absl::StrCat("cel.bind(x, [x, x], ", doubling, ")");
  for (int i = 0; i < 1000; ++i) chain += " && true";
  for (int i = 0; i < 20; ++i)
    loops = absl::StrCat("[1, 2, 3].all(i, ", loops, ")");
  ExpectAll("declined",
            {absl::StrCat("cel.bind(x, 1, ", doubling, ")"), chain, loops,
             std::string(5000, '(') + "true" + std::string(5000, ')')});
}

}  // namespace
}  // namespace lodestone::cel
