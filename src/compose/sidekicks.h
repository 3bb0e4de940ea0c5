#ifndef LODESTONE_COMPOSE_SIDEKICKS_H_
#define LODESTONE_COMPOSE_SIDEKICKS_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "compose/service.h"

namespace lodestone {

// Makes each sidekick a container in its primary's pod, which then has the
// labels and rules of both. A sidekick that is merged is left with no
// container. One that cannot be is left as it is, with a note that says why.
void MergeSidekicks(absl::string_view ns,
                    std::vector<ComposeService>& services);

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_SIDEKICKS_H_
