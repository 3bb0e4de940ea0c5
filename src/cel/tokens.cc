#include "cel/tokens.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "re2/re2.h"

namespace lodestone::cel {
namespace {

using Type = Token::Type;

// `text` follows a backslash.
absl::Status ReadEscape(absl::string_view& text, std::string& out) {
  constexpr absl::string_view kWritten = "abfnrtv\\?\"'`";
  constexpr absl::string_view kMeant = "\a\b\f\n\r\t\v\\?\"'`";
  if (text.empty()) return Invalid("a string with no end");
  if (const size_t at = kWritten.find(text[0]); at != absl::string_view::npos) {
    out.push_back(kMeant[at]);
    text.remove_prefix(1);
    return absl::OkStatus();
  }
  static const LazyRE2 kCode = {
      "[xX]([[:xdigit:]]{2})|u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|([0-3][0-7]{"
      "2})"};
  re2::StringPiece rest(text.data(), text.size());
  std::string two, four, eight, octal, character;
  if (!RE2::Consume(&rest, *kCode, &two, &four, &eight, &octal))
    return Invalid("an unknown escape");
  text.remove_prefix(text.size() - rest.size());
  // Each form gives a code point, and never a byte.
  const uint64_t code = octal.empty()
                            ? std::stoull(two + four + eight, nullptr, 16)
                            : std::stoull(octal, nullptr, 8);
  if (!absl::CUnescape(absl::StrFormat("\\U%08x", code), &character))
    return Invalid("an escape that is no character");
  out += character;
  return absl::OkStatus();
}

// `text` begins with a quote.
absl::StatusOr<std::string> ReadString(absl::string_view& text, bool is_raw) {
  const std::string quotes(
      absl::StartsWith(text, std::string(3, text[0])) ? 3 : 1, text[0]);
  text.remove_prefix(quotes.size());
  std::string content;
  while (!absl::ConsumePrefix(&text, quotes)) {
    if (text.empty() || text[0] == '\r' ||
        (text[0] == '\n' && quotes.size() == 1))
      return Invalid("a string with a line break, or with no end");
    const char next = text[0];
    text.remove_prefix(1);
    if (next == '\\' && !is_raw) {
      RETURN_IF_ERROR(ReadEscape(text, content));
    } else {
      content.push_back(next);
    }
  }
  return content;
}

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text) {
  static const LazyRE2 kSpace = {R"((?:[ \t\n\r\f]|//[^\n]*)*)"};
  static const LazyRE2 kToken = {
      R"re(([rR]?["'])|(\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)|(0x[[:xdigit:]]+|\d+)|(\w+)|)re"
      R"re((&&|\|\||[=!<>]=|[-+*/%!<>?:.,()\[\]{}]))re"};
  std::vector<Token> tokens;
  while (true) {
    re2::StringPiece rest(text.data(), text.size());
    RE2::Consume(&rest, *kSpace);
    if (rest.empty()) break;
    std::string quote, real, integer, word, symbol;
    if (!RE2::Consume(&rest, *kToken, &quote, &real, &integer, &word, &symbol))
      return Invalid("a character that is not understood");
    text.remove_prefix(text.size() - rest.size() - (quote.empty() ? 0 : 1));
    if (!quote.empty()) {
      ASSIGN_OR_RETURN(std::string content, ReadString(text, quote.size() > 1));
      tokens.push_back({Type::kString, std::move(content)});
    } else {
      const Type type = !real.empty()      ? Type::kDouble
                        : !integer.empty() ? Type::kInteger
                        : !word.empty()    ? Type::kWord
                                           : Type::kSymbol;
      tokens.push_back({type, absl::StrCat(real, integer, word, symbol)});
    }
  }
  tokens.emplace_back();
  return tokens;
}

}  // namespace lodestone::cel
