#include "model/cattle_label.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace lodestone {

std::optional<CattleLabel> CattleLabel::Parse(absl::string_view item) {
  const size_t equals = item.find('=');
  const bool bare = equals == absl::string_view::npos;
  const absl::string_view key =
      absl::StripAsciiWhitespace(item.substr(0, equals));
  const absl::string_view value =
      bare ? "" : absl::StripAsciiWhitespace(item.substr(equals + 1));
  // "k!=v" is a likely slip for the _ne suffix, and must not pass as key "k!".
  const auto misplaced = [](char c) {
    return absl::ascii_isspace(c) || c == '=' || c == '!';
  };
  if (key.empty() || std::ranges::any_of(key, misplaced) ||
      absl::StrContains(value, '=')) {
    return std::nullopt;
  }
  return CattleLabel{.key = Symbol(absl::AsciiStrToLower(key)),
                     .value = Symbol(absl::AsciiStrToLower(value)),
                     .any_value = bare};
}

bool CattleLabel::Matches(absl::string_view label_key,
                          absl::string_view label_value) const {
  return absl::EqualsIgnoreCase(key.view(), label_key) &&
         (any_value || absl::EqualsIgnoreCase(value.view(), label_value));
}

bool CattleLabel::Matches(const Labels& labels) const {
  return std::ranges::any_of(labels, [&](const Label& label) {
    return label.first.folded_hash() == key.folded_hash() &&
           Matches(label.first.view(), label.second.view());
  });
}

std::string CattleLabel::ToString() const {
  return any_value ? key.str() : absl::StrCat(key.view(), "=", value.view());
}

}  // namespace lodestone
