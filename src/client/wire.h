// Kubernetes' protobuf encoding of bodies, lists and watches. No I/O: any bytes
// may be given, split anywhere. Malformed input is DataLoss.

#ifndef LODESTONE_CLIENT_WIRE_H_
#define LODESTONE_CLIENT_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace lodestone {

// What every body begins with.
inline constexpr absl::string_view kMagic("k8s\0", 4);
// For Accept: the least that the server can be asked to send back of an object.
inline constexpr const char* kMetadataOnly =
    "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;"
    "g=meta.k8s.io;v=v1,application/vnd.kubernetes.protobuf";

// The most bytes that one object may take. By default etcd stores 1.5 MiB.
inline constexpr size_t kMaxObjectBytes = size_t{32} << 20;

// Takes bytes that are valid only during the call. An error ends the stream.
using BytesVisitor = absl::FunctionRef<absl::Status(absl::string_view)>;

// The error for input that cannot be read. `what` is like "an oversized list".
absl::Status Malformed(absl::string_view what);

// Replaces `message` with what `bytes` hold. False if they are malformed.
bool ParseMessage(absl::string_view bytes,
                  google::protobuf::MessageLite& message);

// Names, for the log, an object that ParseMessage() could not read.
std::string NameInMessage(absl::string_view bytes);

// A view of the message inside a body.
absl::StatusOr<absl::string_view> OpenEnvelope(absl::string_view body);

// The error that an HTTP status other than 2xx stands for, with the server's
// words if `body` has any. 401 is Unauthenticated, 403 PermissionDenied, 404
// NotFound, 409 Aborted, 429 ResourceExhausted and 5xx Unavailable. A version
// that the server no longer has, or does not have yet, is OutOfRange.
absl::Status ErrorOfReply(int http_status, absl::string_view body);

// Views into the frame that it was read from.
struct WatchEvent {
  enum class Type : uint8_t { kUpsert, kDelete, kBookmark };

  Type type;
  // The object's message, out of its envelope.
  absl::string_view object;
  // Empty if the object is too broken to tell.
  absl::string_view resource_version;
};

// Reads one frame. An ERROR event gives its error, as ErrorOfReply() would,
// except that the server's own failure is DataLoss.
absl::StatusOr<WatchEvent> ParseWatchEvent(absl::string_view frame);

// Cuts the body of a watch into frames.
class FrameReader {
 public:
  // Visits each frame that `bytes` complete.
  absl::Status Feed(absl::string_view bytes, BytesVisitor visit);
  bool mid_frame() const { return !buffer_.empty(); }

 private:
  std::string buffer_;
};

// Cuts one page of a list into items as it arrives, holding one at most.
class ListReader {
 public:
  // Visits the message of each item that `bytes` complete.
  absl::Status Feed(absl::string_view bytes, BytesVisitor visit);
  // OK if what was fed is a whole page.
  absl::Status Finish() const;

  const std::string& resource_version() const { return resource_version_; }
  // Empty on the last page.
  const std::string& continue_token() const { return continue_token_; }

 private:
  enum class Place : uint8_t { kMagic, kBeforeList, kInList, kAfterList };

  // Consumes the next piece of `input`. Gives 0 bytes if it is not all there.
  absl::StatusOr<size_t> Step(absl::string_view input, BytesVisitor visit);

  Place place_ = Place::kMagic;
  uint64_t list_bytes_left_ = 0;
  std::string buffer_;
  std::string resource_version_;
  std::string continue_token_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_WIRE_H_
