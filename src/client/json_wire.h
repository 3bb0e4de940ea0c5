// The API server sends custom resources only as JSON. This turns their lists
// and watches into what wire.h reads. No I/O.

#ifndef LODESTONE_CLIENT_JSON_WIRE_H_
#define LODESTONE_CLIENT_JSON_WIRE_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/wire.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {

// The version that a server behaves as, from the reply to /version. Empty if
// that does not tell.
Version ParseServerVersion(absl::string_view body);

// As ListReader.
class JsonListReader {
 public:
  explicit JsonListReader(Kind kind) : kind_(kind) {}

  absl::Status Feed(absl::string_view bytes);
  // Visits the message of each item of the page.
  absl::Status Finish(BytesVisitor visit);

  const std::string& resource_version() const { return resource_version_; }
  const std::string& continue_token() const { return continue_token_; }

 private:
  const Kind kind_;
  std::string body_;
  std::string resource_version_;
  std::string continue_token_;
};

class JsonWatchReader {
 public:
  explicit JsonWatchReader(Kind kind) : kind_(kind) {}

  // Gives `receive` each event that `bytes` complete, framed as in a protobuf
  // watch.
  absl::Status Feed(absl::string_view bytes, BytesVisitor receive);

 private:
  const Kind kind_;
  std::string buffer_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_JSON_WIRE_H_
