// What the API server sends: watches, lists, single objects and errors. Also
// what a credential plugin prints.

#include <glog/logging.h>

#include <algorithm>
#include <string>
#include <vector>

#include "client/exec_plugin.h"
#include "client/json_wire.h"
#include "client/wire.h"
#include "model/features.h"
#include "model/kind.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

// Feeds `input` in pieces of `step` bytes, and returns what came out.
template <typename Reader>
std::vector<std::string> Feed(Reader& reader, absl::string_view input,
                              size_t step) {
  std::vector<std::string> found;
  const auto keep = [&](absl::string_view bytes) {
    found.emplace_back(bytes);
    return absl::OkStatus();
  };
  for (size_t at = 0; at < input.size(); at += step) {
    if (!reader.Feed(input.substr(at, step), keep).ok()) break;
  }
  return found;
}

// In both streams, it must not matter where the network cuts the bytes.
void Watch(absl::string_view input) {
  FrameReader whole;
  FrameReader pieces;
  const std::vector<std::string> frames = Feed(whole, input, input.size());
  CHECK(frames == Feed(pieces, input, 1 + input.size() % 7));
  for (const std::string& frame : frames) ParseWatchEvent(frame).IgnoreError();
}

void List(absl::string_view input) {
  ListReader whole;
  ListReader pieces;
  CHECK(Feed(whole, input, input.size()) ==
        Feed(pieces, input, 1 + input.size() % 7));
  CHECK_EQ(whole.resource_version(), pieces.resource_version());
  whole.Finish().IgnoreError();
}

void JsonWatch(absl::string_view input) {
  JsonWatchReader whole(Kind::kVolcanoPodGroup);
  JsonWatchReader pieces(Kind::kVolcanoPodGroup);
  const std::vector<std::string> events = Feed(whole, input, input.size());
  // Protobuf writes the entries of a map in any order.
  CHECK(std::ranges::equal(events, Feed(pieces, input, 1 + input.size() % 7),
                           std::ranges::is_permutation));
  for (const std::string& event : events) {
    FrameReader frames;
    CHECK_EQ(Feed(frames, event, event.size()).size(), 1U);
    Watch(event);
  }
}

void JsonList(absl::string_view input) {
  JsonListReader reader(Kind::kVolcanoPodGroup);
  CHECK(reader.Feed(input).ok());
  const absl::Status status = reader.Finish([](absl::string_view item) {
    CHECK(!NameInMessage(item).empty());
    return absl::OkStatus();
  });
  CHECK(!status.ok() || !reader.resource_version().empty());
}

void Body(absl::string_view input) {
  OpenEnvelope(input).IgnoreError();
  ParseWatchEvent(input).IgnoreError();
  for (const int status : {409, 410, 504})
    CHECK(!ErrorOfReply(status, input).ok());
}

void ServerVersion(absl::string_view input) {
  const Features features(ParseServerVersion(input), {});
  CHECK_EQ(features.VersionNote().empty(),
           !features.IsAtLeast(Features::kNewestKnown + 1));
}

void Credential(absl::string_view input) {
  const auto identity = ParseCredential({.api_version = "v1"}, input);
  CHECK(!identity.ok() || !identity->token.empty() || !identity->key.empty());
}

}  // namespace
}  // namespace lodestone

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return lodestone::RunDecoder(
      data, size,
      {lodestone::Watch, lodestone::List, lodestone::Body,
       lodestone::Credential, lodestone::JsonWatch, lodestone::JsonList,
       lodestone::ServerVersion});
}
