#include "base/counts.h"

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

}  // namespace lodestone
