// Reads the annotation lodestone.scheduling/rules.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "codec/decode.h"
#include "kube/convert_parts.h"
#include "lodestone/v1/rules.pb.h"
#include "model/labels.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/version.h"

namespace lodestone {
namespace {

// Parsing YAML costs far more than the rest of a pod, and replicas repeat it.
// The result is valid until the thread's next call.
const absl::StatusOr<v1::Rules>& Parse(const std::string& text) {
  constexpr size_t kMaxCachedBytes = 256 << 10;
  thread_local absl::flat_hash_map<std::string, absl::StatusOr<v1::Rules>>
      cache;
  thread_local size_t cached_bytes = 0;
  if (auto it = cache.find(text); it != cache.end()) return it->second;
  if (cached_bytes > kMaxCachedBytes) {
    cache.clear();
    cached_bytes = 0;
  }
  cached_bytes += text.size();
  v1::Rules rules;
  const absl::Status status = DecodeText(text, rules, UnknownFields::kReject);
  return cache[text] =
             status.ok() ? absl::StatusOr<v1::Rules>(std::move(rules)) : status;
}

// An absent selector would match nothing, and so switch the rule off unnoticed.
template <typename Entry>
absl::Status CheckScope(const Entry& entry) {
  if (entry.topologykey().empty()) return Invalid("topologyKey: is required");
  RETURN_IF_ERROR(At("topologyKey", CheckLabel(entry.topologykey())));
  if (entry.has_labelselector()) return absl::OkStatus();
  return Invalid("labelSelector: is required");
}

template <typename Entry>
absl::Status ReadScope(const Entry& entry, const Pod& pod, CountRule& rule) {
  RETURN_IF_ERROR(CheckScope(entry));
  k8s::PodAffinityTerm term;
  *term.mutable_labelselector() = entry.labelselector();
  *term.mutable_namespaces() = entry.namespaces();
  if (entry.has_namespaceselector()) {
    *term.mutable_namespaceselector() = entry.namespaceselector();
  }
  ASSIGN_OR_RETURN(rule.selector, ToPodSelector(term, pod));
  rule.topology_key = Symbol(entry.topologykey());
  rule.counts_self = true;
  return absl::OkStatus();
}

absl::Status Read(const v1::MaxPerDomain& entry, const Pod& pod,
                  CountRule& rule) {
  if (entry.maxpods() < 1) {
    return Invalid("maxPods: must be at least 1");
  }
  rule.max_pods = entry.maxpods();
  return ReadScope(entry, pod, rule);
}

absl::Status Read(const v1::PodAffinity& entry, const Pod& pod,
                  CountRule& rule) {
  return ReadScope(entry, pod, rule);
}

absl::Status Read(const v1::NodeVersion& entry, const Pod&, VersionRule& rule) {
  if (entry.has_key() == entry.has_field()) {
    return Invalid("key: give either key or field");
  }
  if (entry.has_field()) {
    // In the order of VersionRule::Field, after kLabel.
    constexpr std::array<absl::string_view, 3> kFields = {
        "kubeletVersion", "kernelVersion", "containerRuntimeVersion"};
    const auto* field =
        std::ranges::find(kFields, absl::string_view(entry.field()));
    if (field == kFields.end()) {
      return Invalid("field: ", Quoted(entry.field()),
                     " is not kubeletVersion, kernelVersion or "
                     "containerRuntimeVersion");
    }
    rule.field = static_cast<VersionRule::Field>(field - kFields.begin() + 1);
  } else {
    RETURN_IF_ERROR(At("key", CheckLabel(entry.key())));
  }
  rule.key = Symbol(entry.has_key() ? entry.key() : entry.field());

  const std::string& op = entry.operator_();
  rule.older = op == "SemverLt" || op == "SemverLe";
  rule.equal = op == "SemverEq" || op == "SemverLe" || op == "SemverGe";
  rule.newer = op == "SemverGt" || op == "SemverGe";
  if (!rule.older && !rule.equal && !rule.newer) {
    return Invalid(
        "operator: ", Quoted(op),
        " is not SemverGt, SemverGe, SemverEq, SemverLe or SemverLt");
  }
  std::optional<Version> bound = ParseVersion(entry.value());
  if (!bound) {
    return Invalid("value: ", Quoted(entry.value()), " is not a version");
  }
  rule.bound = *std::move(bound);
  absl::StrAppend(&rule.source, " (", op, " ", entry.value(), ")");
  return absl::OkStatus();
}

absl::Status Read(const v1::TopologySpread& entry, const Pod& pod,
                  SpreadRule& rule) {
  RETURN_IF_ERROR(CheckScope(entry));
  k8s::TopologySpreadConstraint constraint;
  constraint.set_whenunsatisfiable("DoNotSchedule");
  constraint.set_maxskew(entry.maxskew());
  constraint.set_topologykey(entry.topologykey());
  *constraint.mutable_labelselector() = entry.labelselector();
  if (entry.has_mindomains()) constraint.set_mindomains(entry.mindomains());
  constraint.set_nodeaffinitypolicy(entry.nodeaffinitypolicy());
  constraint.set_nodetaintspolicy(entry.nodetaintspolicy());
  *constraint.mutable_matchlabelkeys() = entry.matchlabelkeys();
  ASSIGN_OR_RETURN(rule.constraint, ToSpreadConstraint(constraint, pod));
  rule.constraint.stands_alone = true;
  return absl::OkStatus();
}

absl::Status ReadRelaxAfter(const std::string& text, Clause& clause) {
  absl::Duration& wait = clause.relax_after;
  if (absl::ParseDuration(text, &wait) && wait >= absl::ZeroDuration() &&
      wait != absl::InfiniteDuration()) {
    return absl::OkStatus();
  }
  return Invalid("relaxAfter: ", Quoted(text),
                 " is not a duration such as 90s or 5m");
}

template <typename Rule, typename Entries>
absl::Status ReadAll(absl::string_view field, const Entries& entries,
                     const Pod& pod, OwnRules& rules) {
  for (int i = 0; i < entries.size(); ++i) {
    Rule rule;
    const std::string path = absl::StrCat(field, "[", i, "]");
    rule.list = Symbol(field);
    rule.source = path;
    RETURN_IF_ERROR(InField(path, Read(entries[i], pod, rule)));
    if (entries[i].has_relaxafter()) {
      RETURN_IF_ERROR(
          InField(path, ReadRelaxAfter(entries[i].relaxafter(), rule)));
    }
    rules.clauses.emplace_back(std::move(rule));
  }
  return absl::OkStatus();
}

absl::Status Read(const v1::Gang& from, GangRef& gang) {
  if (!IsDnsSubdomain(from.name()))
    return Invalid("name: ", Quoted(from.name()),
                   " is not a DNS name in lower case");
  if (from.minpods() < 1) return Invalid("minPods: must be at least 1");
  if (from.has_topologykey())
    RETURN_IF_ERROR(At("topologyKey", CheckLabel(from.topologykey())));
  gang = {.name = Symbol(from.name()),
          .min_pods = from.minpods(),
          .required_key = Symbol(from.topologykey())};
  return absl::OkStatus();
}

absl::Status ReadRules(const std::string& text, const Pod& pod, OwnRules& rules,
                       PodSpec& spec) {
  rules.fingerprint =
      MixHashes(rules.fingerprint, FoldedHash(text) + pod.ns.folded_hash());
  const absl::StatusOr<v1::Rules>& parsed = Parse(text);
  RETURN_IF_ERROR(parsed.status());
  if (parsed->has_gang())
    RETURN_IF_ERROR(InField("gang", Read(parsed->gang(), spec.gang)));
  spec.eviction.rebalance = parsed->rebalance();
  rules.strict_preferences = parsed->strictpreferences();
  RETURN_IF_ERROR(
      ReadAll<CountRule>("maxPerDomain", parsed->maxperdomain(), pod, rules));
  RETURN_IF_ERROR(
      ReadAll<VersionRule>("nodeVersions", parsed->nodeversions(), pod, rules));
  RETURN_IF_ERROR(
      ReadAll<CountRule>("podAffinity", parsed->podaffinity(), pod, rules));
  return ReadAll<SpreadRule>("topologySpread", parsed->topologyspread(), pod,
                             rules);
}

}  // namespace

absl::Status ReadRulesAnnotation(const k8s::ObjectMeta& metadata,
                                 const Pod& pod, OwnRules& rules,
                                 PodSpec& spec) {
  for (const auto& [key, text] : metadata.annotations()) {
    if (!absl::StartsWith(key, "lodestone.scheduling/rule")) continue;
    // A near miss of the key would otherwise switch every rule off unnoticed.
    RETURN_IF_ERROR(At(key, CheckAnnotationSize(text)));
    RETURN_IF_ERROR(
        At(key, key == kRulesAnnotation
                    ? ReadRules(text, pod, rules, spec)
                    : Invalid("did you mean ", kRulesAnnotation, "?")));
  }
  return absl::OkStatus();
}

}  // namespace lodestone
