#include "model/selector.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace lodestone {
namespace {

std::string Join(const std::vector<Requirement>& requirements) {
  return absl::StrJoin(requirements, ",",
                       [](std::string* out, const Requirement& requirement) {
                         out->append(requirement.ToString());
                       });
}

}  // namespace

std::optional<int64_t> ParseInteger(absl::string_view text) {
  int64_t value = 0;
  if (absl::StripAsciiWhitespace(text) != text ||
      !absl::SimpleAtoi(text, &value)) {
    return std::nullopt;
  }
  return value;
}

bool Requirement::Accepts(const Symbol* value) const {
  switch (op) {
    case Operator::kIn:
    case Operator::kNotIn: {
      const bool listed = value && std::find(values.begin(), values.end(),
                                             *value) != values.end();
      return listed == (op == Operator::kIn);
    }
    case Operator::kExists:
      return value != nullptr;
    case Operator::kDoesNotExist:
      return value == nullptr;
    case Operator::kGt:
    case Operator::kLt: {
      const auto number = value ? ParseInteger(value->view()) : std::nullopt;
      const auto bound = ParseInteger(values.front().view());
      return number && (op == Operator::kGt ? number > bound : number < bound);
    }
  }
  return false;
}

std::string Requirement::ToString() const {
  const std::string list = absl::StrJoin(
      values, ",",
      [](std::string* out, const Symbol& value) { out->append(value.str()); });
  const bool one = values.size() == 1;
  switch (op) {
    case Operator::kIn:
      return one ? absl::StrCat(key.view(), "=", list)
                 : absl::StrCat(key.view(), " in (", list, ")");
    case Operator::kNotIn:
      return one ? absl::StrCat(key.view(), "!=", list)
                 : absl::StrCat(key.view(), " notin (", list, ")");
    case Operator::kExists:
      return key.str();
    case Operator::kDoesNotExist:
      return absl::StrCat("!", key.view());
    case Operator::kGt:
      return absl::StrCat(key.view(), ">", list);
    case Operator::kLt:
      return absl::StrCat(key.view(), "<", list);
  }
  return "";
}

LabelSelector LabelSelector::Of(const Labels& labels) {
  LabelSelector selector;
  for (const auto& [key, value] : labels) {
    selector.requirements.push_back({.key = key, .values = {value}});
  }
  return selector;
}

bool LabelSelector::Matches(const Labels& labels) const {
  return !matches_nothing &&
         std::ranges::all_of(requirements, [&](const Requirement& requirement) {
           return requirement.Accepts(labels.Find(requirement.key));
         });
}

std::string LabelSelector::ToString() const {
  if (matches_nothing) return "<nothing>";
  return requirements.empty() ? "<everything>" : Join(requirements);
}

NodeTerm NodeTerm::Named(const Symbol& node) {
  return {.names = {{.key = Symbol("metadata.name"), .values = {node}}}};
}

std::string NodeTerm::ToString() const {
  if (!error.empty()) return absl::StrCat("<invalid term: ", error, ">");
  if (labels.matches_nothing) return "<empty term>";
  std::vector<Requirement> all = labels.requirements;
  all.insert(all.end(), names.begin(), names.end());
  return Join(all);
}

}  // namespace lodestone
