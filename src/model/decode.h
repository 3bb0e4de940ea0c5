// Reads Kubernetes' JSON and YAML into messages. All functions are thread-safe.

#ifndef LODESTONE_MODEL_DECODE_H_
#define LODESTONE_MODEL_DECODE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/json.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace lodestone {

enum class UnknownFields { kIgnore, kReject };

// Merges `value` into `message`. An error is InvalidArgument, and names the
// field by its path: "spec.containers[0].resources.requests.cpu: ...".
absl::Status Decode(JsonValue value, google::protobuf::Message& message,
                    UnknownFields unknown = UnknownFields::kIgnore);

// The same for `text`, which holds one JSON or YAML document.
absl::Status DecodeText(absl::string_view text,
                        google::protobuf::Message& message,
                        UnknownFields unknown = UnknownFields::kIgnore);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_DECODE_H_
