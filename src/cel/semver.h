#ifndef LODESTONE_CEL_SEMVER_H_
#define LODESTONE_CEL_SEMVER_H_

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace lodestone::cel {

// A version as semver.org defines it, without its build metadata.
struct Semver {
  // Nothing unless all three numbers are there, with no "v" before them.
  static std::optional<Semver> Parse(absl::string_view text);

  std::strong_ordering operator<=>(const Semver& other) const;
  bool operator==(const Semver&) const = default;

  std::array<int64_t, 3> numbers{};
  std::vector<std::string> prerelease;
};

}  // namespace lodestone::cel

#endif  // LODESTONE_CEL_SEMVER_H_
