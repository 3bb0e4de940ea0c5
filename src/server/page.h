// The read-only page: its files, and the two routes that it gets its data from.
// Those routes serve this version's page alone, and are not an API.

#ifndef LODESTONE_SERVER_PAGE_H_
#define LODESTONE_SERVER_PAGE_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "placement/extender.h"
#include "server/http.h"

namespace lodestone {

// The file of page/ that is served at `path`, if there is one.
std::optional<HttpResponse> PageFile(absl::string_view path);

// Every node with its labels, and the pods that have been pending longest.
HttpResponse HandlePageCluster(Extender& extender, absl::string_view body);

// Explains {"pod": "namespace/name"} or {"manifest": "YAML or JSON"}.
HttpResponse HandlePageExplain(Extender& extender, absl::string_view body);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_PAGE_H_
