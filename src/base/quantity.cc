#include "base/quantity.h"

#include <algorithm>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace lodestone {
namespace {

constexpr int64_t kNanosPerUnit = 1'000'000'000;

// A suffix multiplies by 10^decimal * 2^binary.
struct Scale {
  int64_t decimal = 0;
  int binary = 0;
};

std::optional<Scale> ParseSuffix(absl::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const size_t step = absl::string_view("num kMGTPE").find(suffix[0]);
    if (step == absl::string_view::npos || suffix[0] == ' ') return {};
    return Scale{.decimal = 3 * static_cast<int64_t>(step) - 9};
  }
  if (suffix.size() == 2 && suffix[1] == 'i') {
    const size_t step = absl::string_view("KMGTPE").find(suffix[0]);
    if (step == absl::string_view::npos) return {};
    return Scale{.binary = 10 * static_cast<int>(step + 1)};
  }
  int32_t exponent = 0;
  if (absl::ascii_tolower(suffix[0]) != 'e' || absl::ascii_isspace(suffix[1]) ||
      !absl::SimpleAtoi(suffix.substr(1), &exponent)) {
    return {};
  }
  return Scale{.decimal = exponent};
}

absl::string_view TakeDigits(absl::string_view& text) {
  const absl::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// Works on the decimal digits, so a long fraction loses nothing.
void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * 1024;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

// digits * 10^exponent, rounded up and capped.
Nanos Evaluate(absl::string_view digits, int64_t exponent) {
  const Nanos cap = Nanos(std::numeric_limits<int64_t>::max()) * kNanosPerUnit;
  const size_t first = digits.find_first_not_of('0');
  if (first == absl::string_view::npos) return 0;
  digits.remove_prefix(first);
  const int64_t whole = static_cast<int64_t>(digits.size()) + exponent;
  if (whole > 30) return cap;
  if (whole <= 0) return 1;
  Nanos value = 0;
  for (size_t i = 0; i < static_cast<size_t>(whole); ++i) {
    value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  }
  if (digits.find_first_not_of('0', whole) != absl::string_view::npos) ++value;
  return std::min(value, cap);
}

int64_t RoundUp(Nanos amount, int64_t unit) {
  return static_cast<int64_t>(
      std::clamp<Nanos>((amount + unit - 1) / unit, 0, kMaxAmount));
}

}  // namespace

std::optional<Nanos> ParseQuantity(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  std::string digits(TakeDigits(text));
  absl::string_view fraction;
  if (absl::ConsumePrefix(&text, ".")) fraction = TakeDigits(text);
  digits.append(fraction.begin(), fraction.end());
  const std::optional<Scale> scale = ParseSuffix(text);
  if (digits.empty() || !scale) return std::nullopt;
  for (int bits = 0; bits < scale->binary; bits += 10) MultiplyBy1024(digits);
  const Nanos value = Evaluate(
      digits, scale->decimal + 9 - static_cast<int64_t>(fraction.size()));
  return negative ? -value : value;
}

int64_t ToMillis(Nanos amount) { return RoundUp(amount, kNanosPerUnit / 1000); }

int64_t ToUnits(Nanos amount) { return RoundUp(amount, kNanosPerUnit); }

}  // namespace lodestone
