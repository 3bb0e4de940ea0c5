// Carries a service's Docker labels into its pod template. Each `ns` may be
// empty.

#ifndef LODESTONE_COMPOSE_LABELS_H_
#define LODESTONE_COMPOSE_LABELS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "compose/service.h"

namespace lodestone {

// Fails for a rule that would make the pod unschedulable.
absl::Status AddLabel(const std::string& key, absl::string_view value,
                      absl::string_view ns, ComposeService& service);

// Cattle's rules become annotations, or node affinity if the service is global.
void ApplyRules(absl::string_view ns, ComposeService& service);

// Fills in ${service_name}, and ${stack_name} if it is known.
std::string ExpandMacros(absl::string_view text, absl::string_view ns,
                         const ComposeService& service);

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_LABELS_H_
