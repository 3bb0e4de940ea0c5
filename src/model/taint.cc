#include "model/taint.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "model/selector.h"

namespace lodestone {
namespace {

// In the order of Effect.
constexpr std::array<absl::string_view, 5> kEffectNames = {
    "", "NoSchedule", "PreferNoSchedule", "NoExecute", "<unknown>"};

// Gt and Lt take only the plainest spelling of an integer.
std::optional<int64_t> ParseCanonical(const Symbol& text) {
  const std::optional<int64_t> value = ParseInteger(text.view());
  return value && absl::StrCat(*value) == text.view() ? value : std::nullopt;
}

}  // namespace

Effect ParseEffect(absl::string_view name) {
  const auto* it =
      std::find(kEffectNames.begin(), kEffectNames.end() - 1, name);
  return static_cast<Effect>(it - kEffectNames.begin());
}

std::string Taint::ToString() const {
  return absl::StrCat(key.view(), value.empty() ? "" : "=", value.view(), ":",
                      kEffectNames[static_cast<size_t>(effect)]);
}

bool Toleration::Tolerates(const Taint& taint) const {
  if (effect != Effect::kAny && effect != taint.effect) return false;
  if (!key.empty() && key != taint.key) return false;
  switch (op) {
    case Operator::kEqual:
      return value == taint.value;
    case Operator::kExists:
      return true;
    case Operator::kGt:
    case Operator::kLt: {
      const auto theirs = ParseCanonical(taint.value);
      const auto ours = ParseCanonical(value);
      return theirs && ours &&
             (op == Operator::kGt ? theirs > ours : theirs < ours);
    }
    case Operator::kUnknown:
      break;
  }
  return false;
}

bool Tolerates(absl::Span<const Toleration> tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& toleration) {
    return toleration.Tolerates(taint);
  });
}

}  // namespace lodestone
