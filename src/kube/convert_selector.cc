#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "kube/convert_parts.h"
#include "model/labels.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "model/selector.h"
#include "model/spread.h"

namespace lodestone {
namespace {

using Operator = Requirement::Operator;

// In the order of Operator. Only node affinity has the last two.
constexpr std::array<absl::string_view, 6> kOperatorNames = {
    "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

template <typename Strings>
std::vector<Symbol> SortedSymbols(const Strings& strings) {
  std::vector<Symbol> symbols(strings.begin(), strings.end());
  std::sort(symbols.begin(), symbols.end());
  symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  return symbols;
}

absl::StatusOr<Requirement> ToRequirement(
    const k8s::LabelSelectorRequirement& from, bool for_nodes) {
  const auto* end = kOperatorNames.end() - (for_nodes ? 0 : 2);
  const auto* name = std::find(kOperatorNames.begin(), end, from.operator_());
  if (name == end) {
    return Invalid(Quoted(from.operator_()), " is not a valid operator");
  }
  const auto op = static_cast<Operator>(name - kOperatorNames.begin());
  RETURN_IF_ERROR(CheckLabel(from.key()));
  for (const std::string& value : from.values()) {
    RETURN_IF_ERROR(CheckLabel(from.key(), value));
  }
  if (op == Operator::kGt || op == Operator::kLt) {
    if (from.values_size() != 1 || !ParseInteger(from.values(0))) {
      return Invalid(*name, " takes one integer");
    }
  } else if (op == Operator::kIn || op == Operator::kNotIn) {
    if (from.values().empty()) return Invalid(*name, " needs values");
  } else if (!from.values().empty()) {
    return Invalid(*name, " takes no values");
  }
  return Requirement{Symbol(from.key()), op, SortedSymbols(from.values())};
}

absl::Status ReadNodeTerm(const k8s::NodeSelectorTerm& from, NodeTerm& term) {
  for (const auto& expression : from.matchexpressions()) {
    ASSIGN_OR_RETURN(term.labels.requirements.emplace_back(),
                     ToRequirement(expression, /*for_nodes=*/true));
  }
  for (const auto& field : from.matchfields()) {
    const bool in = field.operator_() == "In";
    if (field.key() != "metadata.name" || field.values_size() != 1 ||
        (!in && field.operator_() != "NotIn")) {
      return Invalid(
          "matchFields takes metadata.name, In or NotIn, and one value");
    }
    term.names.push_back({Symbol(field.key()),
                          in ? Operator::kIn : Operator::kNotIn,
                          {Symbol(field.values(0))}});
  }
  return absl::OkStatus();
}

absl::StatusOr<LabelSelector> ToSelector(absl::string_view field, bool present,
                                         const k8s::LabelSelector& from) {
  return At(field, lodestone::ToSelector(present ? &from : nullptr));
}

absl::StatusOr<bool> Honors(absl::string_view field, absl::string_view policy,
                            bool by_default) {
  if (policy.empty()) return by_default;
  if (policy == "Honor" || policy == "Ignore") return policy == "Honor";
  return Invalid(field, ": ", Quoted(policy), " is neither Honor nor Ignore");
}

}  // namespace

absl::StatusOr<LabelSelector> ToSelector(const k8s::LabelSelector* selector) {
  if (!selector) return LabelSelector::Nothing();
  for (const auto& [key, value] : selector->matchlabels()) {
    RETURN_IF_ERROR(CheckLabel(key, value));
  }
  LabelSelector result =
      LabelSelector::Of(Labels::From(selector->matchlabels()));
  for (const auto& expression : selector->matchexpressions()) {
    ASSIGN_OR_RETURN(result.requirements.emplace_back(),
                     ToRequirement(expression, /*for_nodes=*/false));
  }
  return result;
}

NodeTerm ToNodeTerm(const k8s::NodeSelectorTerm& term) {
  NodeTerm result;
  const absl::Status status = ReadNodeTerm(term, result);
  if (!status.ok() ||
      (result.labels.requirements.empty() && result.names.empty())) {
    return {.labels = LabelSelector::Nothing(),
            .error = std::string(status.message())};
  }
  return result;
}

std::vector<NodeTerm> ToNodeTerms(const k8s::NodeSelector& selector) {
  std::vector<NodeTerm> terms;
  terms.reserve(selector.nodeselectorterms_size());
  for (const auto& term : selector.nodeselectorterms()) {
    terms.push_back(ToNodeTerm(term));
  }
  return terms;
}

absl::StatusOr<SelectorRef> ToPodSelector(const k8s::PodAffinityTerm& term,
                                          const Pod& pod) {
  PodSelector selector{.namespaces = SortedSymbols(term.namespaces())};
  if (term.namespaces().empty() && !term.has_namespaceselector()) {
    selector.namespaces = {pod.ns};
  }
  ASSIGN_OR_RETURN(selector.namespace_selector,
                   ToSelector("namespaceSelector", term.has_namespaceselector(),
                              term.namespaceselector()));
  ASSIGN_OR_RETURN(selector.labels,
                   ToSelector("labelSelector", term.has_labelselector(),
                              term.labelselector()));
  return SelectorRef::Of(std::move(selector));
}

absl::StatusOr<SpreadConstraint> ToSpreadConstraint(
    const k8s::TopologySpreadConstraint& constraint, const Pod& pod) {
  const std::string& action = constraint.whenunsatisfiable();
  if (action != "DoNotSchedule" && action != "ScheduleAnyway") {
    return Invalid(
        "whenUnsatisfiable: must be DoNotSchedule or ScheduleAnyway");
  }
  if (constraint.maxskew() < 1) return Invalid("maxSkew: must be at least 1");
  SpreadConstraint result{
      .topology_key = Symbol(constraint.topologykey()),
      .max_skew = constraint.maxskew(),
      .required = action == "DoNotSchedule",
      .min_domains = constraint.has_mindomains() ? constraint.mindomains() : 1};
  if (result.min_domains < 1) return Invalid("minDomains: must be at least 1");
  ASSIGN_OR_RETURN(
      result.honor_node_affinity,
      Honors("nodeAffinityPolicy", constraint.nodeaffinitypolicy(), true));
  ASSIGN_OR_RETURN(
      result.honor_taints,
      Honors("nodeTaintsPolicy", constraint.nodetaintspolicy(), false));

  PodSelector selector{.namespaces = {pod.ns}};
  ASSIGN_OR_RETURN(selector.labels,
                   ToSelector("labelSelector", constraint.has_labelselector(),
                              constraint.labelselector()));
  // API servers before 1.34 leave this merge to the scheduler.
  auto& requirements = selector.labels.requirements;
  for (const std::string& name : constraint.matchlabelkeys()) {
    const Symbol key(name);
    const Symbol* value = pod.labels.Find(key);
    if (!value || selector.labels.matches_nothing) continue;
    Requirement same{.key = key, .values = {*value}};
    if (std::ranges::find(requirements, same) == requirements.end()) {
      requirements.push_back(std::move(same));
    }
  }
  result.selector = SelectorRef::Of(std::move(selector));
  return result;
}

}  // namespace lodestone
