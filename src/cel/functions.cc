#include "cel/functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace lodestone::cel {
namespace {

using Arguments = absl::Span<const Value>;
using Text = std::string;

// Calls `kBody` if the arguments have the types of its parameters.
template <auto kBody>
Value Typed(Arguments arguments) {
  return [&]<typename... T>(Value (*)(const T&...)) {
    return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      return (arguments[kAt].Is<T>() && ...) ? kBody(*arguments[kAt].As<T>()...)
                                             : NoOverload();
    }(std::index_sequence_for<T...>());
  }(kBody);
}

std::optional<double> NumberOf(const Value& value) {
  if (value.Is<int64_t>()) return static_cast<double>(*value.As<int64_t>());
  return value.Is<double>() ? std::optional(*value.As<double>()) : std::nullopt;
}

template <typename T>
bool AreBoth(Arguments arguments) {
  return arguments[0].Is<T>() && arguments[1].Is<T>();
}

template <typename T>
auto Order(Arguments arguments) {
  return *arguments[0].As<T>() <=> *arguments[1].As<T>();
}

template <bool (*kHolds)(std::partial_ordering)>
Value Relation(Arguments arguments) {
  if (AreBoth<int64_t>(arguments)) return {kHolds(Order<int64_t>(arguments))};
  if (AreBoth<Text>(arguments)) return {kHolds(Order<Text>(arguments))};
  if (AreBoth<bool>(arguments)) return {kHolds(Order<bool>(arguments))};
  const std::optional<double> a = NumberOf(arguments[0]);
  const std::optional<double> b = NumberOf(arguments[1]);
  if (!a || !b) return NoOverload();
  if (std::isnan(*a) || std::isnan(*b)) return Declined("the order of NaN");
  return {kHolds(*a <=> *b)};
}
bool IsLess(std::partial_ordering order) { return std::is_lt(order); }
bool IsAtMost(std::partial_ordering order) { return std::is_lteq(order); }
bool IsGreater(std::partial_ordering order) { return std::is_gt(order); }
bool IsAtLeast(std::partial_ordering order) { return std::is_gteq(order); }

Value Not(const bool& value) { return {!value}; }
Value Equal(Arguments arguments) { return Equals(arguments[0], arguments[1]); }
Value Unequal(Arguments arguments) {
  const Value same = Equal(arguments);
  return same.Is<bool>() ? Not(*same.As<bool>())
                         : Declined("!= on mixed types");
}

Value Checked(absl::int128 number) {
  if (number < std::numeric_limits<int64_t>::min() ||
      number > std::numeric_limits<int64_t>::max())
    return Error("integer overflow");
  return {static_cast<int64_t>(number)};
}

template <char kOperator>
Value Arithmetic(Arguments arguments) {
  const auto apply = [](auto a, auto b) {
    return kOperator == '+'   ? a + b
           : kOperator == '-' ? a - b
           : kOperator == '*' ? a * b
                              : a / b;
  };
  if (AreBoth<double>(arguments) && kOperator != '%')
    return {apply(*arguments[0].As<double>(), *arguments[1].As<double>())};
  if (!AreBoth<int64_t>(arguments)) return NoOverload();
  const absl::int128 a = *arguments[0].As<int64_t>();
  const absl::int128 b = *arguments[1].As<int64_t>();
  if (b == 0 && (kOperator == '/' || kOperator == '%'))
    return Error(kOperator == '/' ? "division by zero" : "modulus by zero");
  const Value result = Checked(apply(a, b));
  return kOperator == '%' && !result.Is<Failure>() ? Checked(a % b) : result;
}

Value Plus(Arguments arguments) {
  if (AreBoth<Text>(arguments))
    return {*arguments[0].As<Text>() + *arguments[1].As<Text>()};
  if (!AreBoth<List>(arguments)) return Arithmetic<'+'>(arguments);
  std::vector<Value> all = arguments[0].As<List>()->parts->values;
  const std::vector<Value>& more = arguments[1].As<List>()->parts->values;
  all.insert(all.end(), more.begin(), more.end());
  return {List{MakeParts(std::move(all))}};
}

Value Negate(Arguments arguments) {
  if (const auto* number = arguments[0].As<double>()) return {-*number};
  return arguments[0].Is<int64_t>()
             ? Checked(-absl::int128(*arguments[0].As<int64_t>()))
             : NoOverload();
}

Value In(Arguments arguments) {
  if (const auto* map = arguments[1].As<Map>()) {
    const bool found = Find(*map, arguments[0]) != nullptr;
    return found || !map->defaults_to_empty
               ? Value{found}
               : Declined("whether a device has a domain");
  }
  if (!arguments[1].Is<List>()) return NoOverload();
  for (const Value& each : arguments[1].As<List>()->parts->values) {
    const Value same = Equals(arguments[0], each);
    if (!same.Is<bool>()) return Declined("`in` on mixed types");
    if (*same.As<bool>()) return {true};
  }
  return {false};
}

Value Some(Arguments arguments) {
  return {Optional{MakeParts({arguments[0]})}};
}
Value None(Arguments /*arguments*/) { return {Optional{MakeParts({})}}; }
Value HasValue(const Optional& optional) {
  return {!optional.parts->values.empty()};
}
Value ValueOf(const Optional& optional) {
  return optional.parts->values.empty() ? Error("optional.none() dereference")
                                        : optional.parts->values[0];
}

// The element as an optional, or a failure.
Value Lookup(Arguments arguments) {
  const Value& key = arguments[1];
  if (const auto* optional = arguments[0].As<Optional>())
    return optional->parts->values.empty()
               ? arguments[0]
               : Lookup({optional->parts->values[0], key});
  if (const auto* map = arguments[0].As<Map>()) {
    if (const Value* found = Find(*map, key)) return Some({*found});
    return map->defaults_to_empty ? Some({Value{Map{MakeParts({})}}})
                                  : None({});
  }
  if (!arguments[0].Is<List>() || !key.Is<int64_t>())
    return Declined("an index of that type");
  const std::vector<Value>& values = arguments[0].As<List>()->parts->values;
  const int64_t at = *key.As<int64_t>();
  return at >= 0 && at < std::ssize(values) ? Some({values[at]}) : None({});
}

Value Index(Arguments arguments) {
  Value found = Lookup(arguments);
  if (found.Is<Failure>() || arguments[0].Is<Optional>()) return found;
  if (const std::vector<Value>& values = found.As<Optional>()->parts->values;
      !values.empty())
    return values[0];
  const Text* name = arguments[1].As<Text>();
  return Error(arguments[0].Is<List>()
                   ? "index out of bounds"
                   : absl::StrCat("no such key", name ? ": " + *name : ""));
}

Value Has(Arguments arguments) {
  if (const auto* optional = arguments[0].As<Optional>())
    return optional->parts->values.empty()
               ? Value{false}
               : Has({optional->parts->values[0], arguments[1]});
  return arguments[0].Is<Map>() ? In({arguments[1], arguments[0]})
                                : Declined("has() on what is no map");
}

// Where each code point begins, and then the end.
std::vector<size_t> OffsetsOf(const Text& text) {
  std::vector<size_t> offsets;
  for (size_t i = 0; i <= text.size(); ++i) {
    if ((text[i] & 0xC0) != 0x80) offsets.push_back(i);
  }
  return offsets;
}

Value Size(Arguments arguments) {
  if (const auto* text = arguments[0].As<Text>())
    return {std::ssize(OffsetsOf(*text)) - 1};
  if (const auto* list = arguments[0].As<List>())
    return {std::ssize(list->parts->values)};
  return arguments[0].Is<Map>()
             ? Value{std::ssize(arguments[0].As<Map>()->parts->values)}
             : NoOverload();
}

Value Contains(const Text& text, const Text& part) {
  return {absl::StrContains(text, part)};
}
Value StartsWith(const Text& text, const Text& part) {
  return {text.starts_with(part)};
}
Value EndsWith(const Text& text, const Text& part) {
  return {text.ends_with(part)};
}
Value Lower(const Text& text) { return {absl::AsciiStrToLower(text)}; }
Value Upper(const Text& text) { return {absl::AsciiStrToUpper(text)}; }

Value Matches(const Text& text, const Text& pattern) {
  // Every device meets the same pattern, and compiling it is the larger part.
  thread_local std::optional<RE2> latest;
  if (!latest || latest->pattern() != pattern)
    latest.emplace(pattern, RE2::Quiet);
  if (!latest->ok())
    return Declined("a regular expression that RE2 does not take");
  return {RE2::PartialMatch(text, *latest)};
}

Value Substring(const Text& text, const int64_t& from, const int64_t& to) {
  const std::vector<size_t> offsets = OffsetsOf(text);
  if (from < 0 || from > to || to >= std::ssize(offsets))
    return Error("index out of range");
  return {text.substr(offsets[from], offsets[to] - offsets[from])};
}
Value Rest(const Text& text, const int64_t& from) {
  return Substring(text, from, std::ssize(OffsetsOf(text)) - 1);
}

Value Split(const Text& text, const Text& separator) {
  if (separator.empty()) return Declined("split() with no separator");
  std::vector<Value> pieces;
  for (const absl::string_view piece : absl::StrSplit(text, separator))
    pieces.push_back({Text(piece)});
  return {List{MakeParts(std::move(pieces))}};
}

Value ToInt(Arguments arguments) {
  if (arguments[0].Is<int64_t>()) return arguments[0];
  if (const auto* number = arguments[0].As<double>())
    return std::abs(*number) < 0x1p63 ? Value{static_cast<int64_t>(*number)}
                                      : Error("integer overflow");
  const Text* text = arguments[0].As<Text>();
  if (!text) return NoOverload();
  int64_t number = 0;
  if (std::ranges::any_of(*text, absl::ascii_isspace) ||
      !absl::SimpleAtoi(*text, &number))
    return Error("type conversion error from 'string' to 'int'");
  return {number};
}

Value ToText(Arguments arguments) {
  if (const auto* number = arguments[0].As<int64_t>())
    return {absl::StrCat(*number)};
  if (const auto* truth = arguments[0].As<bool>())
    return {Text(*truth ? "true" : "false")};
  return arguments[0].Is<Text>() ? arguments[0]
                                 : Declined("string() of that type");
}

Value Identity(Arguments arguments) { return arguments[0]; }

Value ToQuantity(const Text& text) {
  const std::optional<Nanos> amount = ParseQuantity(text);
  return amount ? Value{Quantity{*amount}}
                : Error(absl::StrCat("\"", text, "\" is no quantity"));
}
Value IsQuantity(const Text& text) { return {ParseQuantity(text).has_value()}; }

template <int kSign>
Value AddToQuantity(Arguments arguments) {
  constexpr int64_t kNanosPerUnit = 1'000'000'000;
  const auto* left = arguments[0].As<Quantity>();
  const auto* right = arguments[1].As<Quantity>();
  if (!left || (!right && !arguments[1].Is<int64_t>())) return NoOverload();
  const Nanos sum =
      left->amount +
      kSign * (right ? right->amount
                     : Nanos(*arguments[1].As<int64_t>()) * kNanosPerUnit);
  return Checked(sum / kNanosPerUnit).Is<Failure>()
             ? Declined("so large a quantity")
             : Value{Quantity{sum}};
}

Value ToSemver(const Text& text) {
  std::optional<Semver> version = Semver::Parse(text);
  return version ? Value{*std::move(version)}
                 : Error(absl::StrCat("\"", text, "\" is no semantic version"));
}
Value IsSemver(const Text& text) { return {Semver::Parse(text).has_value()}; }
template <size_t kPart>
Value PartOf(const Semver& version) {
  return {version.numbers[kPart]};
}

Value CompareTo(Arguments arguments) {
  const auto sign = [](const auto& a, const auto& b) {
    return Value{int64_t{a < b ? -1 : b < a ? 1 : 0}};
  };
  if (AreBoth<Semver>(arguments))
    return sign(*arguments[0].As<Semver>(), *arguments[1].As<Semver>());
  return AreBoth<Quantity>(arguments)
             ? sign(arguments[0].As<Quantity>()->amount,
                    arguments[1].As<Quantity>()->amount)
             : NoOverload();
}
template <int64_t kSign>
Value ComparesAs(Arguments arguments) {
  const Value sign = CompareTo(arguments);
  return sign.Is<int64_t>() ? Value{*sign.As<int64_t>() == kSign} : sign;
}

struct Overload {
  absl::string_view name;
  size_t arguments;
  Function function;
};

constexpr auto kOverloads = std::to_array<Overload>({
    {"!", 1, Typed<Not>},
    {"-", 1, Negate},
    {"==", 2, Equal},
    {"!=", 2, Unequal},
    {"<", 2, Relation<IsLess>},
    {"<=", 2, Relation<IsAtMost>},
    {">", 2, Relation<IsGreater>},
    {">=", 2, Relation<IsAtLeast>},
    {"in", 2, In},
    {"+", 2, Plus},
    {"-", 2, Arithmetic<'-'>},
    {"*", 2, Arithmetic<'*'>},
    {"/", 2, Arithmetic<'/'>},
    {"%", 2, Arithmetic<'%'>},
    {"[]", 2, Index},
    {"[?]", 2, Lookup},
    {"[has]", 2, Has},
    {"size", 1, Size},
    {".size", 1, Size},
    {"int", 1, ToInt},
    {"string", 1, ToText},
    {"dyn", 1, Identity},
    {".contains", 2, Typed<Contains>},
    {".startsWith", 2, Typed<StartsWith>},
    {".endsWith", 2, Typed<EndsWith>},
    {"matches", 2, Typed<Matches>},
    {".matches", 2, Typed<Matches>},
    {".lowerAscii", 1, Typed<Lower>},
    {".upperAscii", 1, Typed<Upper>},
    {".substring", 2, Typed<Rest>},
    {".substring", 3, Typed<Substring>},
    {".split", 2, Typed<Split>},
    {"optional.of", 1, Some},
    {"optional.none", 0, None},
    {".hasValue", 1, Typed<HasValue>},
    {".value", 1, Typed<ValueOf>},
    {"quantity", 1, Typed<ToQuantity>},
    {"isQuantity", 1, Typed<IsQuantity>},
    {".add", 2, AddToQuantity<1>},
    {".sub", 2, AddToQuantity<-1>},
    {"semver", 1, Typed<ToSemver>},
    {"isSemver", 1, Typed<IsSemver>},
    {".major", 1, Typed<PartOf<0>>},
    {".minor", 1, Typed<PartOf<1>>},
    {".patch", 1, Typed<PartOf<2>>},
    {".compareTo", 2, CompareTo},
    {".isLessThan", 2, ComparesAs<-1>},
    {".isGreaterThan", 2, ComparesAs<1>},
});

}  // namespace

Function FindFunction(absl::string_view name, size_t arguments) {
  for (const Overload& each : kOverloads) {
    if (each.name == name && each.arguments == arguments) return each.function;
  }
  return nullptr;
}

}  // namespace lodestone::cel
