#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "codec/stream.h"

namespace lodestone {
namespace {

// The documents as JSON, or else the error.
std::string Read(absl::string_view yaml) {
  std::string json;
  const absl::Status status = ReadYaml(yaml,
                                       [&](JsonValue root) {
                                         json +=
                                             JsonWriter().Value(root).Take();
                                         return absl::OkStatus();
                                       },
                                       {});
  return status.ok() ? json : std::string(status.message());
}

TEST(YamlTest, ReadsTheFormsThatLibyamlRefusesButUsersHaveSaved) {
  EXPECT_EQ(Read("a:\n  b: c\n\t\n  d: e\n"), R"({"a":{"b":"c","d":"e"}})");
  EXPECT_EQ(Read("-\tx\n"), R"(["x"])");
  EXPECT_EQ(Read(R"(a: "it\'s")"), R"({"a":"it's"})");
  EXPECT_EQ(Read("a: &x.y b\nc: *x.y\n"), R"({"a":"b","c":"b"})");
  EXPECT_EQ(Read("a: [--listen, :8080]"), R"({"a":["--listen",":8080"]})");
  EXPECT_EQ(Read("{a: b}\n{c: d}\n"), R"({"a":"b"}{"c":"d"})");
}

TEST(YamlTest, AMendThatChangesWhatWasAlreadyReadIsRefused) {
  EXPECT_THAT(
      Read(R"({"k", a"e: ::"b"3{k", c"e: ::"d"}es"{k", c"e: ::"d"}es"}})"),
      ::testing::HasSubstr("invalid YAML"));
}

}  // namespace
}  // namespace lodestone
