// The k8s.io/kube-scheduler/extender/v1 protocol, from a request's bytes to the
// reply's. No socket is involved. All are thread-safe.
//
// A malformed request gets a 400 that names the cause. The extender's own error
// is `Error` in a 200 for filter and bind, and a 503 for the verbs whose reply
// has no such field.

#ifndef LODESTONE_SERVER_HTTP_WEBHOOKS_H_
#define LODESTONE_SERVER_HTTP_WEBHOOKS_H_

#include "absl/strings/string_view.h"
#include "extender/extender.h"
#include "server/http/http.h"

namespace lodestone {

HttpResponse HandleFilter(Extender& extender, absl::string_view body);
HttpResponse HandlePrioritize(Extender& extender, absl::string_view body);
HttpResponse HandlePreempt(Extender& extender, absl::string_view body);
// May respond later, on another thread, but is done with `body` on return.
void HandleBind(Extender& extender, absl::string_view body,
                const Responder& respond);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_WEBHOOKS_H_
