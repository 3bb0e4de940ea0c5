#include "client/wire.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/url.h"
#include "tests/unit/client/encoding.h"

namespace lodestone {
namespace {

using absl::StatusCode;
using encoding::Envelope;
using encoding::Event;
using encoding::Failure;
using encoding::Field;
using encoding::Frame;
using encoding::Item;
using encoding::Page;
using encoding::Varint;
using testing::ElementsAre;

template <typename Reader>
absl::Status FeedInPieces(Reader& reader, absl::string_view bytes, size_t piece,
                          std::vector<std::string>& seen) {
  absl::Status status;
  for (size_t at = 0; at < bytes.size() && status.ok(); at += piece) {
    status = reader.Feed(bytes.substr(at, piece), [&](absl::string_view item) {
      seen.emplace_back(item);
      return absl::OkStatus();
    });
  }
  return status;
}

TEST(ListReader, GivesTheSameItemsHoweverTheBytesAreSplit) {
  const std::string large(300, 'x');
  const std::string page = Page("42", "more", {"a", "", large});
  for (size_t piece = 1; piece <= page.size(); ++piece) {
    ListReader reader;
    std::vector<std::string> items;
    ASSERT_EQ(FeedInPieces(reader, page, piece, items), absl::OkStatus());
    EXPECT_EQ(reader.Finish(), absl::OkStatus());
    EXPECT_THAT(items, ElementsAre("a", "", large));
    EXPECT_EQ(reader.resource_version(), "42");
    EXPECT_EQ(reader.continue_token(), "more");
  }
}

TEST(ListReader, NeverTakesACutPageForAWholeOne) {
  const std::string page = Page("42", "", {"a", "b"});
  const size_t end_of_items = page.rfind('b') + 1;
  for (size_t size = 0; size < end_of_items; ++size) {
    ListReader reader;
    std::vector<std::string> items;
    ASSERT_TRUE(FeedInPieces(reader, page.substr(0, size), 7, items).ok());
    EXPECT_EQ(reader.Finish().code(), StatusCode::kDataLoss) << size;
  }
}

TEST(ListReader, RefusesMalformedPages) {
  const std::string open = std::string("k8s\0\x12", 5);
  for (const std::string& page : std::vector<std::string>{
           R"({"kind":"PodList"})",
           Page("", "", {}),
           open + Varint(3) + Field(2, "longer than its list"),
           open + Varint(1U << 30) + "\x12" + Varint(kMaxObjectBytes + 1),
           open + std::string(30, '\xff'),
           Envelope("\x08\x01"),
           Envelope(Field(1, "\xff")),
       }) {
    ListReader reader;
    std::vector<std::string> items;
    absl::Status status = FeedInPieces(reader, page, 100, items);
    status.Update(reader.Finish());
    EXPECT_EQ(status.code(), StatusCode::kDataLoss) << page;
    EXPECT_TRUE(items.empty());
  }
}

TEST(FrameReader, HoldsBackAFrameUntilItIsWhole) {
  const std::string large(300, 'x');
  const std::string stream =
      Frame("a") + Frame(large) + Frame("cut").substr(0, 5);
  for (size_t piece = 1; piece <= stream.size(); ++piece) {
    FrameReader reader;
    std::vector<std::string> frames;
    ASSERT_TRUE(FeedInPieces(reader, stream, piece, frames).ok());
    EXPECT_THAT(frames, ElementsAre("a", large));
    EXPECT_TRUE(reader.mid_frame());
  }
}

TEST(FrameReader, RefusesJsonWithoutWaitingForGigabytes) {
  FrameReader reader;
  std::vector<std::string> frames;
  EXPECT_EQ(FeedInPieces(reader, R"({"type":"ADDED"})", 9, frames).code(),
            StatusCode::kDataLoss);
}

TEST(ParseWatchEvent, ReadsTheTypeTheObjectAndItsVersion) {
  using Type = WatchEvent::Type;
  for (const auto& [name, type] :
       {std::pair{"ADDED", Type::kUpsert}, std::pair{"MODIFIED", Type::kUpsert},
        std::pair{"DELETED", Type::kDelete},
        std::pair{"BOOKMARK", Type::kBookmark}}) {
    const std::string frame = Event(name, Item("web", "7"));
    const auto event = ParseWatchEvent(frame);
    ASSERT_TRUE(event.ok()) << event.status();
    EXPECT_EQ(event->type, type);
    EXPECT_EQ(event->object, Item("web", "7"));
    EXPECT_EQ(event->resource_version, "7");
  }
}

TEST(ParseWatchEvent, GivesAnErrorEventsError) {
  EXPECT_EQ(ParseWatchEvent(Event("ERROR", Failure(410, "too old"))).status(),
            absl::OutOfRangeError("HTTP 410: too old"));
}

TEST(ParseWatchEvent, RefusesWhatIsNoEvent) {
  for (const std::string& frame :
       {std::string("\xff"), Field(1, "ADDED"), Event("RENAMED", "")}) {
    EXPECT_EQ(ParseWatchEvent(frame).status().code(), StatusCode::kDataLoss);
  }
}

TEST(NameInMessage, NamesAnObjectThatIsBrokenElsewhere) {
  EXPECT_EQ(NameInMessage(Field(1, Field(1, "web") + Field(3, "shop")) +
                          Field(2, "\xff")),
            R"("shop/web")");
  EXPECT_EQ(NameInMessage("\xff"), "of unknown name");
}

TEST(ErrorOfReply, ReadsAStatusInEitherEncodingOrAProxysText) {
  EXPECT_EQ(ErrorOfReply(403, Envelope(Failure(403, "no"))),
            absl::PermissionDeniedError("HTTP 403: no"));
  EXPECT_EQ(ErrorOfReply(404, R"({"kind":"Status","message":"gone"})"),
            absl::NotFoundError("HTTP 404: gone"));
  EXPECT_EQ(ErrorOfReply(502, "bad\ngateway\n"),
            absl::UnavailableError("HTTP 502: bad gateway"));
  EXPECT_EQ(ErrorOfReply(409, ""), absl::AbortedError("HTTP 409"));
  EXPECT_EQ(ErrorOfReply(504, "Timeout: Too large resource version: 9").code(),
            StatusCode::kOutOfRange);
}

TEST(PercentEncoded, LeavesNothingThatCouldEndASegmentOrAValue) {
  EXPECT_EQ(PercentEncoded("web-0.a"), "web-0.a");
  EXPECT_EQ(PercentEncoded(absl::string_view("web", 0)), "");
  EXPECT_EQ(PercentEncoded(std::string("a/b?c&d=#% \n\xc3\0", 14)),
            "a%2Fb%3Fc%26d%3D%23%25%20%0A%C3%00");
}

}  // namespace
}  // namespace lodestone
