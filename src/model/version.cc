#include "model/version.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace lodestone {

std::optional<Version> ParseVersion(absl::string_view text) {
  if (const size_t scheme = text.find("://");
      scheme != absl::string_view::npos) {
    text.remove_prefix(scheme + 3);
  }
  absl::ConsumePrefix(&text, "v");
  Version version;
  while (!text.empty() && absl::ascii_isdigit(text.front())) {
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), version.emplace_back());
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(end - text.begin());
    if (!absl::ConsumePrefix(&text, ".")) break;
  }
  if (version.empty()) return std::nullopt;
  return version;
}

std::strong_ordering CompareVersions(const Version& version,
                                     const Version& bound) {
  for (size_t i = 0; i < bound.size(); ++i) {
    const int64_t number = i < version.size() ? version[i] : 0;
    if (number != bound[i]) return number <=> bound[i];
  }
  return std::strong_ordering::equal;
}

}  // namespace lodestone
