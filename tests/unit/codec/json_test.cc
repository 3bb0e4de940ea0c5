#include "codec/json.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/text_file.h"
#include "codec/json_writer.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

TEST(JsonTest, KeepsTypesAndWrittenText) {
  const auto document = JsonDocument::Parse(
      R"({"s": "a\n\u00e9\u0000", "n": -1.50e3, "b": true, "z": null, "o": { "a": [1, [2], {}] }})");
  ASSERT_TRUE(document.ok()) << document.status();
  const JsonValue root = document->root();
  EXPECT_EQ(root.size(), 5);
  EXPECT_EQ(root["s"].text(), "a\né\0"s);
  EXPECT_EQ(root["n"].type(), JsonType::kNumber);
  EXPECT_EQ(root["n"].text(), "-1.50e3");
  EXPECT_EQ(root["b"].text(), "true");
  EXPECT_TRUE(root["z"].is_null());
  EXPECT_EQ(root["o"].raw(), R"({ "a": [1, [2], {}] })");
  EXPECT_EQ(root["o"]["a"].size(), 3);
}

TEST(JsonTest, FindsTheLastKeyInAnyLetterCaseAsGoDoes) {
  const auto document = JsonDocument::Parse(R"({"pod": 1, "POD": 2})");
  EXPECT_EQ(document->root()["Pod"].text(), "2");
}

TEST(JsonTest, AccessorsOfAnotherTypeAreEmpty) {
  const auto document = JsonDocument::Parse(R"(["a", "b"])");
  EXPECT_TRUE(document->root()["a"]["b"].is_null());
  EXPECT_EQ(document->root().text(), "");
  EXPECT_EQ(JsonValue().size(), 0);
  EXPECT_EQ(JsonValue().raw(), "");
}

TEST(JsonTest, IterationStopsAtTheFirstError) {
  const auto document = JsonDocument::Parse("[1, 2, 3]");
  std::vector<absl::string_view> seen;
  const absl::Status status =
      document->root().ForEachElement([&](JsonValue element) {
        seen.push_back(element.text());
        return seen.size() == 2 ? absl::AbortedError("stop") : absl::OkStatus();
      });
  EXPECT_EQ(status, absl::AbortedError("stop"));
  EXPECT_THAT(seen, ElementsAre("1", "2"));
}

TEST(JsonTest, RefusesMalformedTextWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "line 1: invalid JSON: the document is empty"},
      {"{\n\"a\": 1\n\"b\": 2}", "line 3: invalid JSON: missing a comma"},
      {"{\"a\": [1,", "ends too early"},
      {"{} {}", "must not be followed by other values"},
      {"{}\0 junk"s, "the control character U+0000"},
      {"\n\"\x1B\"", "line 2: invalid JSON: the control character U+001B"},
      {"\n\"\xC0\xAF\"", "line 2: invalid JSON: the text is not UTF-8"},
      {"\"\xED\xA0\x80\"", "not UTF-8"},
      {std::string(1'000'000, '['), "nested more than 200 levels"},
  };
  for (const auto& [text, error] : cases) {
    EXPECT_THAT(JsonDocument::Parse(text).status().ToString(),
                HasSubstr(error));
  }
}

// The parser reads a string's start by bytes, and the rest by aligned blocks.
TEST(JsonTest, RefusesARawControlCharacterAnywhereInAString) {
  for (char control = 0; control < ' '; ++control) {
    for (size_t at = 1; at <= 48; ++at) {
      std::string text = '"' + std::string(48, 'x') + '"';
      text[at] = control;
      EXPECT_FALSE(JsonDocument::Parse(text).ok()) << Quoted(text);
    }
  }
}

TEST(JsonTest, ExtremeNumbersStayText) {
  const auto document = JsonDocument::Parse("1e-99999999999999999999");
  ASSERT_TRUE(document.ok()) << document.status();
  EXPECT_EQ(document->root().text(), "1e-99999999999999999999");
}

TEST(JsonTest, WritesAnyBytesAsAValidString) {
  EXPECT_EQ(JsonWriter().String("a\"\\\n\x01é\xFFz\u009B\u202E\u202C").Take(),
            R"("a\"\\\n\u0001é\ufffdz\u009b\u202e\u202c")");
}

std::string TextOf(const std::string& bytes) {
  std::string result;
  const absl::Status status = ReadText(bytes, "f", [&](absl::string_view text) {
    result = std::string(text);
    return absl::OkStatus();
  });
  return status.ok() ? result : std::string(status.message());
}

TEST(TextFileTest, ReadsWhatEditorsAndShellsSave) {
  EXPECT_EQ(TextOf("\xEF\xBB\xBFx"), "x");
  EXPECT_EQ(TextOf("\xFF\xFEx\0\xE9\0\xAC\x20\x3D\xD8\x00\xDE"s), "xé€😀");
  EXPECT_EQ(TextOf("\xFE\xFF\0x"s), "x");
  EXPECT_EQ(TextOf("x\r\ny\r\n"), "x\r\ny\r\n");
}

TEST(TextFileTest, GuessesNeitherTheEncodingNorTheLineEnds) {
  EXPECT_EQ(TextOf("x\0y\0"s), "x\0y\0"s);
  EXPECT_THAT(TextOf("x\ry\r"),
              HasSubstr("f:1: lines end in a carriage return"));
}

TEST(TextFileTest, NamesTheFileAndTheCause) {
  EXPECT_EQ(TextOf("\xFF\xFE\n\0\x3D\xD8"s),
            "f:2: invalid UTF-16: an unpaired surrogate");
  EXPECT_EQ(TextOf("\xFF\xFEx"),
            "f:1: invalid UTF-16: the text ends too early");
  EXPECT_THAT(TextOf("\x1F\x8B\x08"), HasSubstr("gzip"));
  const auto accept = [](absl::string_view) { return absl::OkStatus(); };
  EXPECT_EQ(ReadTextFile("no/such", accept).message(),
            "no/such: No such file or directory");
  EXPECT_EQ(ReadTextFile("src", accept).message(), "src: Is a directory");
}

TEST(TextTest, QuotedTextIsOneShortLine) {
  EXPECT_EQ(Quoted("a\n\x1B[0m"), R"("a\n\033[0m")");
  EXPECT_EQ(Quoted(std::string(500, 'x')),
            '"' + std::string(80, 'x') + "...\"");
}

}  // namespace
}  // namespace lodestone
