// Kubernetes objects in every encoding, and what is parsed out of their fields.

#include <glog/logging.h>

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/quantity.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

// What was decoded must read back the same from both encodings.
void CheckRoundTrips(const google::protobuf::Message& message, Kind kind) {
  const std::string json = EncodeJson(message);
  const std::string yaml = EncodeYaml(message);
  // Bad UTF-8 is written as U+FFFD, and in YAML so is a noncharacter.
  if (absl::StrContains(yaml, "\uFFFD")) return;
  for (const std::string& text : {json, yaml}) {
    const auto copy = NewMessage(kind);
    CHECK_EQ(DecodeText(text, *copy), absl::OkStatus()) << text;
    CHECK_EQ(EncodeJson(*copy), json) << text;
  }
}

void Text(absl::string_view input) {
  ReadDocument(input, [](JsonValue root) {
    const Kind kind = KindNamed(root["kind"].text()).value_or(Kind::kPod);
    const auto message = NewMessage(kind);
    if (Decode(root, *message).ok()) {
      CHECK(ToObject(kind, *message) != nullptr);
      CheckRoundTrips(*message, kind);
    }
    return absl::OkStatus();
  }).IgnoreError();
}

void Protobuf(absl::string_view input) {
  for (const KindInfo& info : kKinds) {
    const auto message = NewMessage(info.kind);
    if (!message->ParseFromString(std::string(input))) continue;
    CHECK(ToObject(info.kind, *message) != nullptr);
    CHECK(JsonDocument::Parse(EncodeJson(*message)).ok());
  }
}

// The first line is the annotation's key.
void Annotation(absl::string_view input) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  k8s::Pod pod;
  auto& annotations = *pod.mutable_metadata()->mutable_annotations();
  annotations["io.rancher.stack_service.name"] = "web";
  annotations[parts.first] = parts.second;
  CHECK(ToPod(pod) != nullptr);
}

void Quantity(absl::string_view input) {
  if (const auto amount = ParseQuantity(input)) {
    CHECK(ToMillis(*amount) >= ToUnits(*amount) && ToUnits(*amount) >= 0);
  }
}

}  // namespace
}  // namespace lodestone

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return lodestone::RunDecoder(data, size,
                               {lodestone::Text, lodestone::Protobuf,
                                lodestone::Annotation, lodestone::Quantity});
}
