#ifndef LODESTONE_BASE_QUANTITY_H_
#define LODESTONE_BASE_QUANTITY_H_

#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// A resource amount in billionths, Kubernetes' own precision, so sums are
// exact.
using Nanos = absl::int128;

// Reads "500m", "1.5Gi", "2e3" and the like, rounding away from zero to a
// billionth and capping at 2^63 - 1 units. Nothing if `text` is no quantity.
std::optional<Nanos> ParseQuantity(absl::string_view text);

// Round up, and clamp to [0, kMaxAmount].
int64_t ToMillis(Nanos amount);
int64_t ToUnits(Nanos amount);

// 4 PiB: leaves room to add up a node's pods and to take percentages in int64.
inline constexpr int64_t kMaxAmount = int64_t{1} << 52;

}  // namespace lodestone

#endif  // LODESTONE_BASE_QUANTITY_H_
