#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "cel/expression.h"
#include "cel/tokens.h"

namespace lodestone::cel {
namespace {

using Kind = Expression::Type;
using Parsed = absl::StatusOr<Expression>;
using Operands = std::vector<Expression>;

// The first is the API server's limit. The others bound the stack.
constexpr size_t kMaxBytes = 10 << 10;
constexpr int kMaxDepth = 40;
constexpr int kMaxHeight = 250;

// From the loosest to the tightest.
constexpr std::array<std::array<absl::string_view, 7>, 5> kBinaryOperators = {
    {{"||"},
     {"&&"},
     {"==", "!=", "<", "<=", ">", ">=", "in"},
     {"+", "-"},
     {"*", "/", "%"}}};

constexpr auto kMacros = std::to_array<std::pair<absl::string_view, Kind>>(
    {{"all", Kind::kAll},
     {"exists", Kind::kExists},
     {"exists_one", Kind::kExistsOne},
     {"filter", Kind::kFilter},
     {"map", Kind::kTransform}});

template <typename... Rest>
Operands ListOf(Rest... each) {
  Operands operands;
  (operands.push_back(std::move(each)), ...);
  return operands;
}

Parsed Combine(Kind kind, Operands operands) {
  Expression made{.type = kind, .operands = std::move(operands)};
  for (const Expression& each : made.operands)
    made.height = std::max(made.height, each.height + 1);
  if (made.height > kMaxHeight) return Invalid("so long a chain of operators");
  return made;
}

Parsed Call(absl::string_view name, Operands arguments) {
  if (arguments.size() == 2) {
    for (const auto& [lazy, kind] :
         {std::pair("||", Kind::kOr), std::pair("&&", Kind::kAnd),
          std::pair(".or", Kind::kOrOptional),
          std::pair(".orValue", Kind::kOrValue)}) {
      if (name == lazy) return Combine(kind, std::move(arguments));
    }
  }
  const Function function = FindFunction(name, arguments.size());
  if (!function) return Invalid("the function ", name, "()");
  ASSIGN_OR_RETURN(Expression call, Combine(Kind::kCall, std::move(arguments)));
  call.function = function;
  return call;
}

Expression Constant(Value value) { return {.constant = std::move(value)}; }

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  Parsed Whole() {
    ASSIGN_OR_RETURN(Expression whole, Conditional());
    if (tokens_[next_].type != Token::Type::kEnd) return Unexpected();
    return whole;
  }

 private:
  absl::Status Unexpected() const {
    const Token& token = tokens_[next_];
    return token.type == Token::Type::kEnd
               ? Invalid("an expression that ends early")
               : Invalid("the syntax at `", token.text, "`");
  }
  bool IsNext(absl::string_view text) const {
    return !text.empty() && tokens_[next_].type != Token::Type::kString &&
           tokens_[next_].text == text;
  }
  bool Take(absl::string_view text) { return IsNext(text) && ++next_ > 0; }
  absl::Status Expect(absl::string_view text) {
    return Take(text) ? absl::OkStatus() : Unexpected();
  }
  absl::StatusOr<std::string> Word() {
    if (tokens_[next_].type != Token::Type::kWord) return Unexpected();
    return tokens_[next_++].text;
  }

  Parsed Conditional() {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kMaxDepth) return Invalid("so deep a nesting");
    ASSIGN_OR_RETURN(Expression condition, Binary(0));
    if (!Take("?")) return condition;
    ASSIGN_OR_RETURN(Expression then, Binary(0));
    RETURN_IF_ERROR(Expect(":"));
    ASSIGN_OR_RETURN(Expression otherwise, Conditional());
    return Combine(
        Kind::kConditional,
        ListOf(std::move(condition), std::move(then), std::move(otherwise)));
  }

  Parsed Binary(size_t level) {
    if (level == kBinaryOperators.size()) return Unary();
    ASSIGN_OR_RETURN(Expression left, Binary(level + 1));
    while (true) {
      const auto* symbol = std::ranges::find_if(
          kBinaryOperators[level],
          [&](absl::string_view each) { return Take(each); });
      if (symbol == kBinaryOperators[level].end()) return left;
      ASSIGN_OR_RETURN(Expression right, Binary(level + 1));
      ASSIGN_OR_RETURN(
          left, Call(*symbol, ListOf(std::move(left), std::move(right))));
    }
  }

  // A run of one operator cancels out in pairs.
  Parsed Unary() {
    const absl::string_view symbol = IsNext("!") ? "!" : "-";
    bool is_odd = false;
    while (Take(symbol)) is_odd = !is_odd;
    // The least integer has no positive counterpart.
    const bool is_literal =
        is_odd && symbol == "-" && tokens_[next_].type == Token::Type::kInteger;
    ASSIGN_OR_RETURN(Expression operand,
                     is_literal ? Integer(/*is_negative=*/true) : Primary());
    while (IsNext(".") || IsNext("[")) {
      ASSIGN_OR_RETURN(operand, Suffix(std::move(operand)));
    }
    if (!is_odd || is_literal) return operand;
    return Call(symbol, ListOf(std::move(operand)));
  }

  Parsed Suffix(Expression target) {
    const bool is_index = Take("[") || !Take(".");
    const absl::string_view lookup = Take("?") ? "[?]" : "[]";
    if (is_index) {
      ASSIGN_OR_RETURN(Expression key, Closed("]"));
      return Call(lookup, ListOf(std::move(target), std::move(key)));
    }
    ASSIGN_OR_RETURN(std::string name, Word());
    if (lookup == "[?]" || !Take("("))
      return Call(lookup,
                  ListOf(std::move(target), Constant({std::move(name)})));
    for (const auto& [macro, kind] : kMacros) {
      if (name != macro) continue;
      ASSIGN_OR_RETURN(std::string variable, Declaration());
      return Scoped(kind, std::move(variable), std::move(target));
    }
    ASSIGN_OR_RETURN(Operands arguments, Items(")"));
    arguments.insert(arguments.begin(), std::move(target));
    return Call("." + name, std::move(arguments));
  }

  Parsed Closed(absl::string_view closer) {
    ASSIGN_OR_RETURN(Expression inner, Conditional());
    RETURN_IF_ERROR(Expect(closer));
    return inner;
  }

  absl::StatusOr<std::string> Declaration() {
    ASSIGN_OR_RETURN(std::string variable, Word());
    RETURN_IF_ERROR(Expect(","));
    return variable;
  }

  // Reads a macro's last argument, which sees `variable`.
  Parsed Scoped(Kind kind, std::string variable, Expression first) {
    variables_.push_back(std::move(variable));
    ASSIGN_OR_RETURN(Expression body, Closed(")"));
    variables_.pop_back();
    return Combine(kind, ListOf(std::move(first), std::move(body)));
  }

  absl::StatusOr<Operands> Items(absl::string_view closer) {
    Operands items;
    while (!Take(closer)) {
      if (closer == "}") {
        ASSIGN_OR_RETURN(items.emplace_back(), Closed(":"));
      }
      ASSIGN_OR_RETURN(items.emplace_back(), Conditional());
      if (!IsNext(closer)) RETURN_IF_ERROR(Expect(","));
    }
    return items;
  }

  Parsed Integer(bool is_negative) {
    const std::string& digits = tokens_[next_++].text;
    const std::string text = absl::StrCat(is_negative ? "-" : "", digits);
    int64_t number = 0;
    if (!(digits.starts_with("0x") ? absl::SimpleHexAtoi(text, &number)
                                   : absl::SimpleAtoi(text, &number)))
      return Invalid("so large an integer");
    return Constant({number});
  }

  Parsed Primary() {
    const Token& token = tokens_[next_];
    if (token.type == Token::Type::kInteger)
      return Integer(/*is_negative=*/false);
    if (token.type == Token::Type::kString)
      return Constant({tokens_[next_++].text});
    if (double number = 0; token.type == Token::Type::kDouble &&
                           absl::SimpleAtod(token.text, &number) &&
                           std::isfinite(number)) {
      ++next_;
      return Constant({number});
    }
    if (Take("(")) return Closed(")");
    if (const bool is_list = Take("["); is_list || Take("{")) {
      ASSIGN_OR_RETURN(Operands items, Items(is_list ? "]" : "}"));
      return Combine(is_list ? Kind::kList : Kind::kMap, std::move(items));
    }
    ASSIGN_OR_RETURN(std::string name, Word());
    return Named(std::move(name));
  }

  Parsed Named(std::string name) {
    if (name == "true" || name == "false") return Constant({name == "true"});
    if (name == "null") return Constant({});
    const auto declared =
        std::find(variables_.rbegin(), variables_.rend(), name);
    if (declared != variables_.rend() && !IsNext("("))
      return Expression{
          .type = Kind::kVariable,
          .variable = static_cast<size_t>(variables_.rend() - declared - 1)};
    if ((name == "cel" || name == "optional") && Take(".")) {
      ASSIGN_OR_RETURN(const std::string member, Word());
      absl::StrAppend(&name, ".", member);
    }
    if (!Take("(")) return Invalid("the name ", name);
    if (name == "cel.bind") {
      ASSIGN_OR_RETURN(std::string variable, Declaration());
      ASSIGN_OR_RETURN(Expression value, Closed(","));
      return Scoped(Kind::kBind, std::move(variable), std::move(value));
    }
    ASSIGN_OR_RETURN(Operands arguments, Items(")"));
    if (name == "has" && arguments.size() == 1 &&
        arguments[0].function == FindFunction("[]", 2))
      return Call("[has]", std::move(arguments[0].operands));
    return Call(name, std::move(arguments));
  }

  const std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  std::vector<std::string> variables_ = {"device"};
};

}  // namespace

absl::StatusOr<Expression> Expression::Parse(absl::string_view text) {
  if (text.size() > kMaxBytes) return Invalid("so long an expression");
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text));
  return Parser(std::move(tokens)).Whole();
}

}  // namespace lodestone::cel
