// What goes into and comes out of the extender, whatever the transport.

#ifndef LODESTONE_EXTENDER_VERBS_H_
#define LODESTONE_EXTENDER_VERBS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace lodestone {

// The names of the nodes that the scheduler offers.
using Offer = absl::Span<const absl::string_view>;

struct FilterResult {
  // Nodes that fail for one reason, which never names a node or another pod.
  struct Failure {
    std::string message;
    // Whether evicting pods could help.
    bool resolvable = false;
    std::vector<std::string> nodes;
  };

  // Positions in the offer, rising.
  std::vector<size_t> passed;
  // Empty when one node was chosen: the scheduler would not read it.
  std::vector<Failure> failures;
};

// The pods to evict from one node.
struct Victims {
  std::string node;
  // Highest priority first.
  std::vector<std::string> uids;
  int64_t budget_violations = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_VERBS_H_
