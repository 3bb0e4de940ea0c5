#ifndef LODESTONE_CLIENT_READER_H_
#define LODESTONE_CLIENT_READER_H_

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/api_client.h"
#include "client/identity.h"
#include "client/transfer.h"
#include "client/wire.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {

// Lists and watches one kind, on a connection of its own. Calls block, and
// visitors run inside them. Only Interrupt() and Cancel() may be called from
// another thread.
class Reader {
 public:
  Reader(ApiClient& client, Kind kind);
  // Reads only what `path` selects. It has a query, which ends in "?" or "&".
  Reader(ApiClient& client, Kind kind, std::string path);

  // Lists in JSON, which is slower, but tells a workload's whole pod template.
  void UseJson() { in_json_ = true; }

  // Visits every item, page by page, and gives the version to watch from. Fails
  // if the server says nothing for `silence`. A `page_size` of 0 is no limit.
  absl::StatusOr<std::string> List(int page_size, absl::Duration silence,
                                   BytesVisitor visit);

  // Streams the body of a watch from `version`, which the server is asked to
  // end after `timeout`. OK if it ended cleanly, however soon.
  absl::Status Watch(const std::string& version, absl::Duration timeout,
                     absl::Duration silence, BytesVisitor receive);

  // The version that the server behaves as, or empty if it does not tell.
  absl::StatusOr<Version> ServerVersion(absl::Duration silence);

  // The delay that the server asked for in its last reply, or zero.
  absl::Duration retry_after() const { return retry_after_; }

  void Sleep(absl::Duration duration);

  // Ends the watch under way, or else the next, with Interrupted().
  void Interrupt();
  static absl::Status Interrupted() {
    return absl::AbortedError("interrupted");
  }

  // Makes every call, now and later, return at once.
  void Cancel();
  bool cancelled() const { return cancelled_; }

 private:
  // Repeats the request once if new credentials may mend a 401.
  Reply Get(const Request& request, absl::Duration silence,
            BytesVisitor receive);
  Reply GetAs(const IdentityPtr& identity, const Request& request,
              absl::Duration silence, BytesVisitor receive);
  Request RequestFor(const std::string& query) const;
  absl::StatusOr<IdentityPtr> AwaitIdentity();

  ApiClient& client_;
  const Kind kind_;
  // Ends where more of the query can be appended.
  const std::string path_;
  bool in_json_ = InfoOf(kind_).is_custom();
  const Multi multi_;
  absl::Duration retry_after_;
  bool watching_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_READER_H_
