// The scheduling rules that a workload's services carry.

#ifndef LODESTONE_TESTS_SUPPORT_WORKLOAD_SHAPES_H_
#define LODESTONE_TESTS_SUPPORT_WORKLOAD_SHAPES_H_

#include <string>

#include "tests/support/workload/objects.h"

namespace lodestone::workload {

// Every shape selects only pods of the service itself, which CheckPlacements()
// relies on.
enum class Shape {
  kPlain,
  kHostAntiAffinity,
  kHostAffinity,
  kZoneAffinity,
  kPreferredAffinity,
  kPreferredAntiAffinity,
  kNamespaceSelector,
  kHardSpread,
  kSoftSpread,
  kNodeAffinity,
  // Lodestone's own rules.
  kCattleRequired,
  kCattleSoft,
  kTwoToARack,
  kStrictSpread,
  kIndependentAffinity,
};

void ApplyShape(Shape shape, Service& service);

// Anti-affinity to the service, by a selector that `salt` makes unique.
Fields UniqueAntiAffinity(const Service& service, const std::string& salt);

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_SUPPORT_WORKLOAD_SHAPES_H_
