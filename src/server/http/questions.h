// /explain, /simulate, /audit and /rebalance: the messages of insight.proto as
// JSON, from a request's bytes to the reply's. All are thread-safe, and may be
// slow.

#ifndef LODESTONE_SERVER_HTTP_QUESTIONS_H_
#define LODESTONE_SERVER_HTTP_QUESTIONS_H_

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "server/http/http.h"

namespace lodestone {

HttpResponse HandleExplain(View& view, absl::string_view body);
// The same, for a view that can judge only `node`, unless that is empty.
HttpResponse HandleExplainOn(View& view, absl::string_view body,
                             absl::string_view node);
HttpResponse HandleSimulate(View& view, absl::string_view body);
HttpResponse HandleAudit(View& view, absl::string_view body);
HttpResponse HandleRebalance(View& view, absl::string_view body);

// Explains each workload in `text`, a few manifests in YAML or JSON that are
// applied together.
HttpResponse HandleExplainManifest(View& view, absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_QUESTIONS_H_
