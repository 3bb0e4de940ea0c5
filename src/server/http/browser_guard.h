// A loopback port is within reach of every site open in the user's browser, and
// a browser shows its client certificate on any site's behalf. These checks
// keep other sites out. Clients that are not browsers send none of the headers
// involved but Host.

#ifndef LODESTONE_SERVER_HTTP_BROWSER_GUARD_H_
#define LODESTONE_SERVER_HTTP_BROWSER_GUARD_H_

#include "absl/status/status.h"
#include "server/http/http.h"

namespace lodestone {

// PermissionDenied if another site may have made `request`, directly or by
// pointing a name of its own at this machine. A link to the page is allowed.
absl::Status CheckSameSite(const HttpRequest& request);

// PermissionDenied if a browser made `request`, even for Lodestone's own page.
absl::Status CheckNotBrowser(const HttpRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_BROWSER_GUARD_H_
