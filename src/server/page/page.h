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

// Every node with its labels, and the pods that have been pending longest.
// The shape serves this version's page alone, and is not an API.
HttpResponse HandlePageCluster(View& view, absl::string_view body);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_PAGE_PAGE_H_
