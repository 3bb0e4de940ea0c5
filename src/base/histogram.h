#ifndef LODESTONE_BASE_HISTOGRAM_H_
#define LODESTONE_BASE_HISTOGRAM_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>

namespace lodestone {

// Counts of values by the first of kBounds that is not below them.
template <const auto& kBounds>
struct Histogram {
  static constexpr const auto& bounds = kBounds;

  void Add(double value) {
    ++counts[std::ranges::lower_bound(kBounds, value) - kBounds.begin()];
    sum += value;
  }

  int64_t Count() const {
    return std::accumulate(counts.begin(), counts.end(), int64_t{0});
  }

  // The lowest bound that this share of the values is not above, or infinity.
  double BoundOf(double share) const {
    double left = share * static_cast<double>(Count());
    for (size_t i = 0; i < kBounds.size(); ++i) {
      if ((left -= static_cast<double>(counts[i])) <= 0) return kBounds[i];
    }
    return std::numeric_limits<double>::infinity();
  }

  // The last is of the values above every bound.
  std::array<int64_t, kBounds.size() + 1> counts{};
  double sum = 0;
};

template <size_t kCount>
constexpr std::array<double, kCount> DoublingFrom(double first) {
  std::array<double, kCount> bounds{first};
  for (size_t i = 1; i < kCount; ++i) bounds[i] = 2 * bounds[i - 1];
  return bounds;
}

}  // namespace lodestone

#endif  // LODESTONE_BASE_HISTOGRAM_H_
