#include "kube/syntax.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "model/labels.h"

namespace lodestone {
namespace {

using Operator = Requirement::Operator;
using TextPair = std::pair<absl::string_view, absl::string_view>;

// Longer spellings first.
constexpr auto kOperators =
    std::to_array<std::pair<absl::string_view, Operator>>({
        {"==", Operator::kIn},
        {"=", Operator::kIn},
        {"!=", Operator::kNotIn},
        {">", Operator::kGt},
        {"<", Operator::kLt},
        {"in", Operator::kIn},
        {"notin", Operator::kNotIn},
    });

absl::Status ReadValues(absl::string_view text, bool is_set,
                        Requirement& requirement) {
  text = absl::StripAsciiWhitespace(text);
  if (is_set &&
      !(absl::ConsumePrefix(&text, "(") && absl::ConsumeSuffix(&text, ")"))) {
    return Invalid("expected values in parentheses, such as (prod,qa)");
  }
  std::vector<Symbol>& values = requirement.values;
  for (absl::string_view value : absl::StrSplit(text, ',')) {
    value = absl::StripAsciiWhitespace(value);
    RETURN_IF_ERROR(CheckLabel(requirement.key.view(), value));
    values.emplace_back(value);
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool compares =
      requirement.op == Operator::kGt || requirement.op == Operator::kLt;
  if (compares && !ParseInteger(text)) {
    return Invalid(Quoted(text), " is not an integer");
  }
  return absl::OkStatus();
}

absl::StatusOr<Requirement> ParseRequirement(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::ConsumePrefix(&text, "!")) {
    text = absl::StripAsciiWhitespace(text);
    RETURN_IF_ERROR(CheckLabel(text));
    return Requirement{Symbol(text), Operator::kDoesNotExist};
  }
  const absl::string_view key = text.substr(0, text.find_first_of(" \t=!<>("));
  RETURN_IF_ERROR(CheckLabel(key));
  absl::string_view rest = absl::StripAsciiWhitespace(text.substr(key.size()));
  if (rest.empty()) return Requirement{Symbol(key), Operator::kExists};
  for (const auto& [spelling, op] : kOperators) {
    if (!absl::ConsumePrefix(&rest, spelling)) continue;
    Requirement requirement{Symbol(key), op};
    RETURN_IF_ERROR(
        ReadValues(rest, absl::EndsWith(spelling, "in"), requirement));
    return requirement;
  }
  return Invalid("expected =, !=, in or notin before ", Quoted(rest));
}

}  // namespace

absl::StatusOr<LabelSelector> ParseSelector(absl::string_view text) {
  LabelSelector selector;
  if (absl::StripAsciiWhitespace(text).empty()) return selector;
  bool in_set = false;
  for (size_t start = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      if (text[at] == '(' || text[at] == ')') in_set = text[at] == '(';
      if (text[at] != ',' || in_set) continue;
    }
    ASSIGN_OR_RETURN(selector.requirements.emplace_back(),
                     At(absl::StrCat("selector ", Quoted(text)),
                        ParseRequirement(text.substr(start, at - start))));
    start = at + 1;
  }
  return selector;
}

absl::StatusOr<LabelChange> ParseLabelChange(absl::string_view text) {
  const std::string place = absl::StrCat("label ", Quoted(text));
  const bool remove = !absl::StrContains(text, '=');
  if (remove && !absl::ConsumeSuffix(&text, "-")) {
    return Invalid(place, ": expected key=value, or key- to remove one");
  }
  const TextPair label = absl::StrSplit(text, absl::MaxSplits('=', 1));
  RETURN_IF_ERROR(At(place, CheckLabel(label.first, label.second)));
  return LabelChange{Symbol(label.first), Symbol(label.second), remove};
}

absl::StatusOr<TaintChange> ParseTaintChange(absl::string_view text) {
  const std::string place = absl::StrCat("taint ", Quoted(text));
  const bool remove = absl::ConsumeSuffix(&text, "-");
  const TextPair parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  const TextPair label = absl::StrSplit(parts.first, absl::MaxSplits('=', 1));
  RETURN_IF_ERROR(At(place, CheckLabel(label.first, label.second)));
  const Effect effect = ParseEffect(parts.second);
  if (effect == Effect::kUnknown || (effect == Effect::kAny && !remove)) {
    return Invalid(place,
                   ": expected key[=value]:effect, with the effect "
                   "NoSchedule, PreferNoSchedule or NoExecute");
  }
  return TaintChange{{Symbol(label.first), Symbol(label.second), effect},
                     remove};
}

}  // namespace lodestone
