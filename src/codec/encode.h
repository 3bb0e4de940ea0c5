// Writes messages as Kubernetes' JSON and YAML. All functions are thread-safe.

#ifndef LODESTONE_CODEC_ENCODE_H_
#define LODESTONE_CODEC_ENCODE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace lodestone {

struct EncodeOptions {
  // Spaces for each level of JSON. With none, it is all on one line.
  int indent = 0;
  // Written first, unless empty: the messages have no such fields.
  absl::string_view api_version;
  absl::string_view kind;
};

// Fields come in the order of their declaration, and map keys sorted. Unset
// fields are left out; but proto3's defaults, empty lists and empty maps are
// written. There is no line break at the end.
std::string EncodeJson(const google::protobuf::Message& message,
                       const EncodeOptions& options = {});

// The same content as one YAML document, which ends in a line break.
std::string EncodeYaml(const google::protobuf::Message& message,
                       const EncodeOptions& options = {});

// Fails only if `json` is malformed.
absl::StatusOr<std::string> JsonToYaml(absl::string_view json);

}  // namespace lodestone

#endif  // LODESTONE_CODEC_ENCODE_H_
