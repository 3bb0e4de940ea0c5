#include "client/json_wire.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "k8s/wire.pb.h"
#include "kube/convert.h"
#include "kube/template_digest.h"
#include "model/features.h"

namespace lodestone {
namespace {

// Far above a page of any kind that is listed in JSON.
constexpr size_t kMaxPageBytes = 4 * kMaxObjectBytes;

// An object that cannot be decoded keeps its name, and is malformed after that.
std::string MessageOf(Kind kind, JsonValue object, bool name_is_enough) {
  const std::unique_ptr<google::protobuf::Message> message = NewMessage(kind);
  if (Decode(object, *message).ok()) {
    NoteSameTemplates(kind, object, *message);
    return message->SerializePartialAsString();
  }
  k8s::AnyObject named;
  Decode(object, named).IgnoreError();
  return named.SerializeAsString() + (name_is_enough ? "" : "\xff");
}

absl::StatusOr<std::string> FrameOf(Kind kind, absl::string_view line) {
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(line);
  if (!document.ok()) return Malformed("a malformed event");
  const absl::string_view type = document->root()["type"].text();
  const JsonValue object = document->root()["object"];
  k8s::Envelope envelope;
  if (k8s::ApiStatus status; type == "ERROR" && Decode(object, status).ok()) {
    envelope.set_raw(status.SerializeAsString());
  } else {
    envelope.set_raw(
        MessageOf(kind, object, /*name_is_enough=*/type == "DELETED"));
  }
  k8s::WatchEvent event;
  event.set_type(std::string(type));
  event.mutable_object()->set_raw(
      absl::StrCat(kMagic, envelope.SerializeAsString()));
  std::string frame;
  for (const int shift : {24, 16, 8, 0})
    frame += static_cast<char>(event.ByteSizeLong() >> shift);
  return frame + event.SerializeAsString();
}

}  // namespace

absl::Status JsonListReader::Feed(absl::string_view bytes) {
  absl::StrAppend(&body_, bytes);
  return body_.size() <= kMaxPageBytes ? absl::OkStatus()
                                       : Malformed("an oversized list");
}

absl::Status JsonListReader::Finish(BytesVisitor visit) {
  const absl::StatusOr<JsonDocument> page = JsonDocument::Parse(body_);
  if (!page.ok()) return Malformed("a malformed list");
  resource_version_ =
      std::string(page->root()["metadata"]["resourceVersion"].text());
  continue_token_ = std::string(page->root()["metadata"]["continue"].text());
  if (resource_version_.empty()) return Malformed("a list with no version");
  return page->root()["items"].ForEachElement([&](JsonValue item) {
    return visit(MessageOf(kind_, item, /*name_is_enough=*/false));
  });
}

absl::Status JsonWatchReader::Feed(absl::string_view bytes,
                                   BytesVisitor receive) {
  for (size_t end = bytes.find('\n'); end != bytes.npos;
       end = bytes.find('\n')) {
    absl::StrAppend(&buffer_, bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    ASSIGN_OR_RETURN(const std::string frame,
                     FrameOf(kind_, std::exchange(buffer_, "")));
    RETURN_IF_ERROR(receive(frame));
  }
  absl::StrAppend(&buffer_, bytes);
  return buffer_.size() <= kMaxObjectBytes ? absl::OkStatus()
                                           : Malformed("an oversized event");
}

Version ParseServerVersion(absl::string_view body) {
  Version version;
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(body);
  if (!document.ok()) return version;
  const JsonValue root = document->root();
  // During an upgrade, a server may behave as an earlier one.
  for (const std::string& text :
       {std::string(root["gitVersion"].text()),
        absl::StrCat("1.", root["emulationMinor"].text())}) {
    const std::optional<Version> given = ParseKubernetesVersion(text);
    if (given && CompareVersions(version, *given) != 0) version = *given;
  }
  return version;
}

}  // namespace lodestone
