// Reads Rancher Cattle's scheduling labels from a pod's annotations.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "kube/convert_parts.h"
#include "model/cattle_label.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "model/selector.h"

namespace lodestone {
namespace {

constexpr absl::string_view kAffinityPrefix = "io.rancher.scheduler.affinity/";
constexpr absl::string_view kGlobalAnnotation = "io.rancher.scheduler.global";

// What the part of an annotation's key after the slash asks for.
struct Form {
  absl::string_view field;
  bool negated = false;
  bool soft = false;
};

std::optional<Form> ParseForm(absl::string_view name) {
  Form form;
  form.negated = absl::ConsumeSuffix(&name, "_ne");
  form.soft = absl::ConsumeSuffix(&name, "_soft");
  form.field = name;
  if (name == "host_label" || name == "container_label" ||
      name == "container") {
    return form;
  }
  return std::nullopt;
}

std::string ExpandMacros(absl::string_view text, const Pod& pod,
                         const PodSpec& spec) {
  std::vector<std::pair<absl::string_view, absl::string_view>> macros = {
      {"$${stack_name}", pod.ns.view()}, {"${stack_name}", pod.ns.view()}};
  if (absl::string_view service = spec.service.view(); !service.empty()) {
    service.remove_prefix(service.find('/') + 1);
    macros.insert(macros.end(), {{"$${service_name}", service},
                                 {"${service_name}", service}});
  }
  return absl::StrReplaceAll(absl::AsciiStrToLower(text), macros);
}

// The pods that an item of container_label or container names.
std::optional<PodSelector> ToSelector(const Form& form, CattleLabel item,
                                      const Pod& pod) {
  PodSelector selector{.namespace_selector = LabelSelector()};
  if (form.field == "container_label") {
    if (item.key == kServiceLabel && !item.any_value &&
        !absl::StrContains(item.value.view(), '/')) {
      item.value = Symbol(absl::StrCat(pod.ns.view(), "/", item.value.view()));
    }
    selector.cattle_label = std::move(item);
    return selector;
  }
  const std::vector<absl::string_view> parts =
      absl::StrSplit(item.key.view(), '/');
  if (!item.any_value || parts.size() > 2 || parts.front().empty() ||
      parts.back().empty()) {
    return std::nullopt;
  }
  selector.name = Symbol(parts.back());
  if (parts.size() == 2) {
    selector.namespaces = {Symbol(parts.front())};
    selector.namespace_selector = LabelSelector::Nothing();
  }
  return selector;
}

// Returns what is wrong with `item`, or nothing.
absl::string_view AddItem(const Form& form, absl::string_view item,
                          Clause clause, const Pod& pod, const PodSpec& spec,
                          OwnRules& rules) {
  const std::string expanded = ExpandMacros(item, pod, spec);
  if (absl::StrContains(expanded, "${service_name}")) {
    return "uses ${service_name}, but the pod has neither an owner nor the "
           "annotation io.rancher.stack_service.name";
  }
  if (absl::StrContains(expanded, '$')) {
    return "uses a macro other than ${stack_name} and ${service_name}";
  }
  const absl::string_view malformed = form.field == "container"
                                          ? "is neither name nor namespace/name"
                                          : "is neither key=value nor key";
  std::optional<CattleLabel> label = CattleLabel::Parse(expanded);
  if (!label) return malformed;
  if (form.soft) clause.relax_after = -absl::InfiniteDuration();
  if (form.field == "host_label") {
    rules.clauses.emplace_back(
        HostLabelRule{std::move(clause), *std::move(label), form.negated});
    return "";
  }
  std::optional<PodSelector> selector =
      ToSelector(form, *std::move(label), pod);
  if (!selector) return malformed;
  CountRule rule{std::move(clause), SelectorRef::Of(*std::move(selector))};
  if (form.negated) rule.max_pods = 0;
  rules.clauses.emplace_back(std::move(rule));
  return "";
}

absl::Status CheckGlobal(const k8s::ObjectMeta& metadata, const PodSpec& spec,
                         bool& global) {
  const absl::string_view value =
      absl::StripAsciiWhitespace(FindAnnotation(metadata, kGlobalAnnotation));
  if (value.empty() || absl::EqualsIgnoreCase(value, "false"))
    return absl::OkStatus();
  if (!absl::EqualsIgnoreCase(value, "true")) {
    return Invalid(kGlobalAnnotation, ": ", Quoted(value),
                   " is neither true nor false");
  }
  global = true;
  if (spec.owner_kind_name == "DaemonSet") return absl::OkStatus();
  return Invalid(kGlobalAnnotation,
                 ": a global service must be a DaemonSet; `lodestone "
                 "convert` writes one");
}

}  // namespace

void ReadCattleService(const k8s::ObjectMeta& metadata, const Pod& pod,
                       PodSpec& spec) {
  absl::string_view service =
      absl::StripAsciiWhitespace(FindAnnotation(metadata, kServiceLabel));
  if (service.empty()) {
    service = spec.owner_name.view();
    const auto hash = metadata.labels().find("pod-template-hash");
    if (spec.owner_kind_name == "ReplicaSet" &&
        hash != metadata.labels().end()) {
      absl::ConsumeSuffix(&service, "-" + hash->second);
    }
  }
  if (service.empty()) return;
  spec.service = absl::StrContains(service, '/')
                     ? Symbol(service)
                     : Symbol(absl::StrCat(pod.ns.view(), "/", service));
}

absl::Status ReadCattleRules(const k8s::ObjectMeta& metadata, const Pod& pod,
                             const PodSpec& spec, OwnRules& rules) {
  bool global = false;
  RETURN_IF_ERROR(CheckGlobal(metadata, spec, global));

  // Sorted, so that replicas get equal rules and the same first error.
  std::map<absl::string_view, absl::string_view> annotations;
  for (const auto& [key, value] : metadata.annotations()) {
    if (absl::StartsWithIgnoreCase(key, kAffinityPrefix))
      annotations[key] = value;
  }
  for (const auto& [key, value] : annotations) {
    RETURN_IF_ERROR(At(key, CheckAnnotationSize(value)));
    const std::string name =
        absl::AsciiStrToLower(key.substr(kAffinityPrefix.size()));
    const std::optional<Form> form = ParseForm(name);
    if (!form) {
      return Invalid(
          key, ": ", Quoted(name),
          " is not host_label, container_label or container, alone or with "
          "_ne, _soft or _soft_ne");
    }
    if (global && (form->field != "host_label" || form->soft)) continue;
    for (absl::string_view item : absl::StrSplit(value, ',')) {
      item = absl::StripAsciiWhitespace(item);
      Clause clause{.list = Symbol(kCattleList),
                    .source = absl::StrCat(name, ": ", item)};
      rules.fingerprint =
          MixHashes(MixHashes(rules.fingerprint, FoldedHash(clause.source)),
                    spec.service.folded_hash() + pod.ns.folded_hash());
      const absl::string_view fault =
          AddItem(*form, item, std::move(clause), pod, spec, rules);
      if (!fault.empty()) {
        return Invalid(key, ": ", Quoted(item), " ", fault);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace lodestone
