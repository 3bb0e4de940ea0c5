#include "base/counts.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace lodestone {

std::string Grouped(int64_t value) {
  std::string digits = absl::StrCat(value);
  const size_t sign = value < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) {
    digits.insert(end - 3, ",");
  }
  return digits;
}

std::string Several(int64_t count, absl::string_view noun) {
  return absl::StrCat(Grouped(count), " ", noun, count == 1 ? "" : "s");
}

std::string Roughly(absl::Duration time) {
  const int64_t seconds = absl::ToInt64Seconds(time);
  for (const auto& [length, unit] :
       {std::pair(86'400, "d"), std::pair(3600, "h"), std::pair(60, "m")}) {
    if (seconds / length >= 2) return absl::StrCat(seconds / length, unit);
  }
  return absl::StrCat(seconds, "s");
}

}  // namespace lodestone
