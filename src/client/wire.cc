#include "client/wire.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/json.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "k8s/wire.pb.h"

namespace lodestone {
namespace {

absl::Status NotProtobuf() {
  return Malformed("a body that is not Kubernetes protobuf");
}

absl::StatusCode CodeOf(int http_status, absl::string_view message) {
  using Code = absl::StatusCode;
  switch (http_status) {
    case 400:
      return Code::kInvalidArgument;
    case 401:
      return Code::kUnauthenticated;
    case 403:
      return Code::kPermissionDenied;
    case 404:
      return Code::kNotFound;
    case 409:
      return Code::kAborted;
    case 410:
      return Code::kOutOfRange;
    case 422:
      // This is how a patch reports a failed UID precondition.
      return absl::StrContains(message, "metadata.uid")
                 ? Code::kAborted
                 : Code::kInvalidArgument;
    case 429:
      return Code::kResourceExhausted;
    default:
      if (absl::StrContains(message, "Too large resource version")) {
        return Code::kOutOfRange;
      }
      return http_status >= 500 ? Code::kUnavailable
                                : Code::kFailedPrecondition;
  }
}

// `message` may be a proxy's whole error page, and is bound for a log line.
absl::Status ErrorOf(int http_status, absl::string_view message) {
  constexpr size_t kMaxLength = 1000;
  std::string line(absl::StripAsciiWhitespace(message).substr(0, kMaxLength));
  std::replace_if(
      line.begin(), line.end(), [](char c) { return !absl::ascii_isprint(c); },
      ' ');
  return {CodeOf(http_status, message),
          absl::StrCat("HTTP ", http_status, line.empty() ? "" : ": ", line)};
}

// Feeds `step` the start of what is unread until it consumes nothing, and keeps
// the rest in `buffer`.
absl::Status Consume(
    absl::string_view bytes, std::string& buffer,
    absl::FunctionRef<absl::StatusOr<size_t>(absl::string_view)> step) {
  buffer.append(bytes.data(), bytes.size());
  absl::string_view unread = buffer;
  while (!unread.empty()) {
    ASSIGN_OR_RETURN(const size_t consumed, step(unread));
    if (consumed == 0) break;
    unread.remove_prefix(consumed);
  }
  buffer.erase(0, buffer.size() - unread.size());
  return absl::OkStatus();
}

// The tag and length of a field. Envelopes and lists have no field without one.
struct FieldHeader {
  uint64_t number = 0;
  uint64_t length = 0;
  // Of the header itself. Zero if more input is needed.
  size_t size = 0;
};

absl::StatusOr<FieldHeader> ReadFieldHeader(absl::string_view input) {
  constexpr size_t kMaxSize = 20;
  constexpr uint64_t kLengthDelimited = 2;
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(input.data()),
      static_cast<int>(std::min(input.size(), kMaxSize)));
  uint64_t tag = 0;
  uint64_t length = 0;
  const bool whole = stream.ReadVarint64(&tag) && stream.ReadVarint64(&length);
  if (!whole && input.size() < kMaxSize) return FieldHeader{};
  if (!whole || (tag & 7) != kLengthDelimited) {
    return Malformed("a list with a malformed field");
  }
  return FieldHeader{.number = tag >> 3,
                     .length = length,
                     .size = static_cast<size_t>(stream.CurrentPosition())};
}

// The bytes of a field of `message`, found without parsing or copying the rest.
// Empty if it is absent, and nothing if `message` is malformed before its end.
std::optional<absl::string_view> FieldOf(absl::string_view message,
                                         int number) {
  using google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(message.data()),
      static_cast<int>(message.size()));
  while (const uint32_t tag = stream.ReadTag()) {
    if (tag == WireFormatLite::MakeTag(
                   number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      int size = 0;
      if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size))
        return std::nullopt;
      return message.substr(stream.CurrentPosition() - size, size);
    }
    if (!WireFormatLite::SkipField(&stream, tag)) return std::nullopt;
  }
  if (!stream.ConsumedEntireMessage()) return std::nullopt;
  return "";
}

}  // namespace

absl::Status Malformed(absl::string_view what) {
  return absl::DataLossError(absl::StrCat("the API server sent ", what));
}

bool ParseMessage(absl::string_view bytes,
                  google::protobuf::MessageLite& message) {
  return bytes.size() <= kMaxObjectBytes &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::string NameInMessage(absl::string_view bytes) {
  k8s::AnyObject object;
  if (!ParseMessage(bytes, object)) return "of unknown name";
  const std::string& ns = object.metadata().namespace_();
  return Quoted(
      absl::StrCat(ns, ns.empty() ? "" : "/", object.metadata().name()));
}

absl::StatusOr<absl::string_view> OpenEnvelope(absl::string_view body) {
  const auto raw = absl::ConsumePrefix(&body, kMagic)
                       ? FieldOf(body, k8s::Envelope::kRawFieldNumber)
                       : std::nullopt;
  if (!raw) return NotProtobuf();
  return *raw;
}

absl::Status ErrorOfReply(int http_status, absl::string_view body) {
  if (const auto raw = OpenEnvelope(body); raw.ok()) {
    k8s::ApiStatus status;
    return ErrorOf(http_status,
                   ParseMessage(*raw, status) ? status.message() : "");
  }
  if (const auto json = JsonDocument::Parse(body); json.ok()) {
    return ErrorOf(http_status, json->root()["message"].text());
  }
  return ErrorOf(http_status, body);
}

absl::StatusOr<WatchEvent> ParseWatchEvent(absl::string_view frame) {
  using Message = k8s::WatchEvent;
  const auto type = FieldOf(frame, Message::kTypeFieldNumber);
  const auto extension = FieldOf(frame, Message::kObjectFieldNumber);
  const auto body =
      FieldOf(extension.value_or(""), Message::RawExtension::kRawFieldNumber);
  if (!type || !extension || !body) return Malformed("a malformed event");
  WatchEvent event{};
  ASSIGN_OR_RETURN(event.object, OpenEnvelope(*body));
  if (type == "ADDED" || type == "MODIFIED") {
    event.type = WatchEvent::Type::kUpsert;
  } else if (type == "DELETED") {
    event.type = WatchEvent::Type::kDelete;
  } else if (type == "BOOKMARK") {
    event.type = WatchEvent::Type::kBookmark;
  } else if (k8s::ApiStatus status;
             type == "ERROR" && ParseMessage(event.object, status)) {
    const absl::Status error = ErrorOf(status.code(), status.message());
    // Such as an object that the server cannot decode, and would meet again.
    return absl::IsUnavailable(error) ? absl::DataLossError(error.message())
                                      : error;
  } else {
    return Malformed("an event of an unknown type");
  }
  const auto metadata =
      FieldOf(event.object, k8s::AnyObject::kMetadataFieldNumber);
  event.resource_version =
      FieldOf(metadata.value_or(""),
              k8s::AnyObject::Metadata::kResourceVersionFieldNumber)
          .value_or("");
  return event;
}

absl::Status FrameReader::Feed(absl::string_view bytes, BytesVisitor visit) {
  return Consume(bytes, buffer_,
                 [&](absl::string_view input) -> absl::StatusOr<size_t> {
                   constexpr size_t kPrefix = 4;
                   if (input.size() < kPrefix) return 0;
                   size_t length = 0;
                   for (const char byte : input.substr(0, kPrefix)) {
                     length = length << 8 | static_cast<uint8_t>(byte);
                   }
                   if (length > kMaxObjectBytes)
                     return Malformed("an oversized frame");
                   if (input.size() < kPrefix + length) return 0;
                   RETURN_IF_ERROR(visit(input.substr(kPrefix, length)));
                   return kPrefix + length;
                 });
}

absl::Status ListReader::Feed(absl::string_view bytes, BytesVisitor visit) {
  return Consume(bytes, buffer_,
                 [&](absl::string_view input) { return Step(input, visit); });
}

absl::StatusOr<size_t> ListReader::Step(absl::string_view input,
                                        BytesVisitor visit) {
  constexpr uint64_t kEnvelopeRaw = 2;
  constexpr uint64_t kListMetadata = 1;
  constexpr uint64_t kListItems = 2;

  if (place_ == Place::kMagic) {
    if (input.size() < kMagic.size()) return 0;
    if (!absl::StartsWith(input, kMagic)) return NotProtobuf();
    place_ = Place::kBeforeList;
    return kMagic.size();
  }
  ASSIGN_OR_RETURN(const FieldHeader field, ReadFieldHeader(input));
  if (field.size == 0) return 0;
  if (place_ == Place::kBeforeList && field.number == kEnvelopeRaw) {
    list_bytes_left_ = field.length;
    place_ = field.length == 0 ? Place::kAfterList : Place::kInList;
    return field.size;
  }
  if (field.length > kMaxObjectBytes) return Malformed("an oversized object");
  const size_t size = field.size + field.length;
  if (input.size() < size) return 0;
  if (place_ != Place::kInList) return size;

  if (size > list_bytes_left_) return Malformed("an item longer than its list");
  list_bytes_left_ -= size;
  if (list_bytes_left_ == 0) place_ = Place::kAfterList;
  const absl::string_view value = input.substr(field.size, field.length);
  if (field.number == kListItems) {
    RETURN_IF_ERROR(visit(value));
  } else if (field.number == kListMetadata) {
    k8s::ListMeta metadata;
    if (!ParseMessage(value, metadata)) return Malformed("malformed metadata");
    resource_version_ = metadata.resourceversion();
    continue_token_ = metadata.continue_();
  }
  return size;
}

absl::Status ListReader::Finish() const {
  if (place_ != Place::kAfterList || !buffer_.empty()) {
    return Malformed("a list that ends early");
  }
  if (resource_version_.empty()) return Malformed("a list with no version");
  return absl::OkStatus();
}

}  // namespace lodestone
