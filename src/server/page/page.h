// The read-only page: its files, and what it needs besides explanations.

#ifndef LODESTONE_SERVER_PAGE_PAGE_H_
#define LODESTONE_SERVER_PAGE_PAGE_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "server/http/http.h"

namespace lodestone {

// The file of page/ that is served at `path`, if there is one.
std::optional<HttpResponse> PageFile(absl::string_view path);

// These two replies serve this version's page alone, and are not an API.

// Every node with its labels, and the pods that have been pending longest.
HttpResponse HandlePageCluster(View& view, absl::string_view body);

// The pods whose "namespace/name" contains `text` in any letter case. Those
// with just that name come first, and then the pending ones.
HttpResponse HandlePagePods(View& view, absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_PAGE_PAGE_H_
