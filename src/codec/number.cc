#include "codec/number.h"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace lodestone {
namespace {

std::string WithoutUnderscores(absl::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

// Takes away a prefix that names a base.
int ConsumeBase(absl::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char mark = absl::ascii_tolower(digits[1]);
  if (mark == 'x' || mark == 'o' || mark == 'b') digits.remove_prefix(2);
  if (mark == 'x') return 16;
  return mark == 'b' ? 2 : 8;
}

}  // namespace

std::optional<int64_t> ParseYamlInteger(absl::string_view text) {
  const std::string written = WithoutUnderscores(text);
  absl::string_view digits = written;
  const bool negative = absl::ConsumePrefix(&digits, "-");
  if (!negative) absl::ConsumePrefix(&digits, "+");
  const int base = ConsumeBase(digits);
  int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number, base) ==
          std::from_chars_result{digits.end(), std::errc()} &&
      number >= 0)
    return negative ? -number : number;
  if (absl::SimpleAtoi(written, &number)) return number;
  double real = 0;
  if (absl::SimpleAtod(written, &real) && std::abs(real) < 0x1p53 &&
      real == std::trunc(real))
    return static_cast<int64_t>(real);
  return std::nullopt;
}

bool IsYamlNumber(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
  if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.'))
    return false;
  double real = 0;
  return absl::SimpleAtod(WithoutUnderscores(text), &real) ||
         ParseYamlInteger(text);
}

std::string NumberInJson(absl::string_view text) {
  if (const std::optional<int64_t> integer = ParseYamlInteger(text))
    return absl::StrCat(*integer);
  std::string real = WithoutUnderscores(absl::StripPrefix(text, "+"));
  const size_t start = absl::StartsWith(real, "-") ? 1 : 0;
  if (real.find('.') == start) real.insert(start, "0");
  return real;
}

}  // namespace lodestone
