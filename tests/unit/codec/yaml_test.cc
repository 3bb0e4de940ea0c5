#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "codec/stream.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

// The documents as JSON, or else the error with its line.
std::string Read(absl::string_view yaml) {
  std::string json;
  const absl::Status status = ReadYaml(yaml, [&](JsonValue root) {
    json += JsonWriter().Value(root).Take();
    return absl::OkStatus();
  });
  return status.ok() ? json : std::string(Locate(status, yaml).message());
}

TEST(YamlTest, ReadsEachDocument) {
  EXPECT_EQ(Read("a: b\n---\n- c\n"), R"({"a":"b"}["c"])");
  EXPECT_EQ(Read({}), "");
}

TEST(YamlTest, WhatLibyamlRefusesGetsItsLineAndItsCause) {
  const std::vector<std::pair<std::string, std::string>> causes = {
      {"\t\nd: e\n", "(indented with a tab?)"},
      {"c: \"it\\'s\"", "unknown escape character"},
      {"c: &x.y d", "alphabetic or numeric character"},
      {"c: [--listen, :8080]", "expected node content"},
      {"c: [1,,2]", "expected node content"},
      {"# \x7F", "control character U+007F"},
      {"c: \u0080", "control character U+0080"},
      {"c: caf\xE9 noir", "not UTF-8"},
      {"c: \xE2\x82", "not UTF-8"},
  };
  for (const auto& [line, cause] : causes) {
    EXPECT_THAT(
        Read("a:\n  b: [é]\n" + line),
        ::testing::AllOf(HasSubstr("line 3: invalid YAML"), HasSubstr(cause)));
  }
  EXPECT_THAT(Read("{a: b}\n{c: d}\n"), HasSubstr("line 2: invalid YAML"));
  EXPECT_THAT(Read({"a\0:\0", 4}), HasSubstr("UTF-16 with no byte order mark"));
}

}  // namespace
}  // namespace lodestone
