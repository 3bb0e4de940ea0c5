// How pods and selectors find each other without a scan.
//
// A trait is the hash of one fact about a pod: a label, a label's key, its
// namespace, service or name. Hashes ignore letter case, so Kubernetes' rules
// and Cattle's share them. A shared trait only makes a candidate, which
// PodSelector::Matches then confirms.

#ifndef LODESTONE_INDEX_TRAITS_H_
#define LODESTONE_INDEX_TRAITS_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "model/pod.h"
#include "model/pod_selector.h"

namespace lodestone {

using Trait = uint64_t;

// Distinct traits.
using Traits = absl::InlinedVector<Trait, 24>;
Traits TraitsOf(const Pod& pod);

Trait NamespaceTrait(const Symbol& ns);

// Distinct traits, one of which every pod that a selector matches has.
using Anchor = absl::InlinedVector<Trait, 2>;

// One for each requirement that gives one; none for a selector that is empty or
// purely negative. Namespaces are left out.
std::vector<Anchor> AnchorsOf(const PodSelector& selector);

// Empty if the selector may match pods of any namespace.
Anchor NamespaceAnchorOf(const PodSelector& selector);

}  // namespace lodestone

#endif  // LODESTONE_INDEX_TRAITS_H_
