#ifndef LODESTONE_MODEL_VERSION_H_
#define LODESTONE_MODEL_VERSION_H_

#include <compare>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// The dotted numbers of a version.
using Version = absl::InlinedVector<int64_t, 4>;

// Reads "5.15", "v1.33.4-eks-db838b0" and "containerd://1.7.2". What follows
// the numbers is dropped: vendors put builds there, not pre-releases.
std::optional<Version> ParseVersion(absl::string_view text);

// Compares only as many numbers as `bound` has, so 1.33.4 equals 1.33.
std::strong_ordering CompareVersions(const Version& version,
                                     const Version& bound);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_VERSION_H_
