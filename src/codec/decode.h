// Reads Kubernetes' JSON and YAML into messages. All functions are thread-safe.

#ifndef LODESTONE_CODEC_DECODE_H_
#define LODESTONE_CODEC_DECODE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "codec/stream.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace lodestone {

enum class UnknownFields {
  kIgnore,
  kReject,
  // Except in Kubernetes' messages, which hold only what Lodestone reads.
  kRejectOwn,
};

// Merges `value` into `message`. An error is InvalidArgument, and names the
// field by its path: "spec.containers[0].resources.requests.cpu: ...".
//
// Keys are read in any letter case. Null leaves a field unset. A bare number or
// boolean serves as a string, with the text that was written.
absl::Status Decode(JsonValue value, google::protobuf::Message& message,
                    UnknownFields unknown = UnknownFields::kIgnore);

// The same for `text`, which holds one JSON or YAML document.
absl::Status DecodeText(absl::string_view text,
                        google::protobuf::Message& message,
                        UnknownFields unknown = UnknownFields::kIgnore);

enum class Syntax : bool {
  kStrict,
  // As kubectl reads credentials: of duplicate keys the last counts, and
  // whatever follows the first document is ignored.
  kLenient,
};

// Gives `visit` the one JSON or YAML document in `text`; null if there is none.
// An error, the visitor's included, is not yet located: see Locate.
// `on_duplicate_key` is as in StreamOptions.
absl::Status ReadDocument(absl::string_view text, ValueVisitor visit,
                          Syntax accepted = Syntax::kStrict,
                          const KeyVisitor& on_duplicate_key = nullptr);

// Whether `text` opens as JSON does, rather than as flow-style YAML.
bool LooksLikeJson(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_CODEC_DECODE_H_
