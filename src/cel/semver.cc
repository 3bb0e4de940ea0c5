#include "cel/semver.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace lodestone::cel {
namespace {

bool IsNumeric(absl::string_view part) {
  return std::ranges::all_of(part, absl::ascii_isdigit);
}

bool IsIdentifier(absl::string_view part) {
  return !part.empty() && std::ranges::all_of(part, [](char c) {
    return absl::ascii_isalnum(c) || c == '-';
  });
}

bool HasLeadingZero(absl::string_view part) {
  return part.size() > 1 && part[0] == '0' && IsNumeric(part);
}

// Takes what follows `mark` off the text, and splits it at its dots.
std::vector<std::string> TakeSuffix(char mark, absl::string_view& text) {
  const size_t at = text.find(mark);
  if (at == absl::string_view::npos) return {};
  const absl::string_view suffix = text.substr(at + 1);
  text = text.substr(0, at);
  return absl::StrSplit(suffix, '.');
}

}  // namespace

std::optional<Semver> Semver::Parse(absl::string_view text) {
  const std::vector<std::string> build = TakeSuffix('+', text);
  Semver version{.prerelease = TakeSuffix('-', text)};
  const std::vector<absl::string_view> numbers = absl::StrSplit(text, '.');
  if (numbers.size() != version.numbers.size() ||
      !std::ranges::all_of(build, IsIdentifier) ||
      !std::ranges::all_of(version.prerelease, IsIdentifier) ||
      std::ranges::any_of(version.prerelease, HasLeadingZero))
    return std::nullopt;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!IsNumeric(numbers[i]) || HasLeadingZero(numbers[i]) ||
        !absl::SimpleAtoi(numbers[i], &version.numbers[i]))
      return std::nullopt;
  }
  return version;
}

std::strong_ordering Semver::operator<=>(const Semver& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  // A release comes after its prereleases.
  if (prerelease.empty() || other.prerelease.empty())
    return prerelease.empty() <=> other.prerelease.empty();
  const auto rank = [](const std::string& part) {
    return std::tuple(!IsNumeric(part), IsNumeric(part) ? part.size() : 0,
                      part);
  };
  return std::lexicographical_compare_three_way(
      prerelease.begin(), prerelease.end(), other.prerelease.begin(),
      other.prerelease.end(), [&](const std::string& a, const std::string& b) {
        return rank(a) <=> rank(b);
      });
}

}  // namespace lodestone::cel
