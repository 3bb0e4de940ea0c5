#include "compose/labels.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"
#include "codec/json.h"
#include "kube/convert.h"
#include "kube/syntax.h"
#include "model/cattle_label.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {
namespace {

// In Docker a colon follows; in Kubernetes, a slash.
constexpr absl::string_view kAffinity = "io.rancher.scheduler.affinity";

// Labels that Cattle gave every host, and that a node need not really have.
bool IsImpliedHostLabel(absl::string_view key) {
  return key == "io.rancher.host.linux_kernel_version" ||
         key == "io.rancher.host.docker_version" ||
         key == "io.rancher.host.provider";
}

absl::string_view TopologyLabelFor(absl::string_view key) {
  if (key == "io.rancher.host.region") return "topology.kubernetes.io/region";
  if (key == "io.rancher.host.zone") return "topology.kubernetes.io/zone";
  return "";
}

// Kubernetes has its own label for the operating system, with values in lower
// case.
std::string WithKubernetesOs(absl::string_view item) {
  const std::optional<CattleLabel> label = CattleLabel::Parse(item);
  if (!label || label->key != "io.rancher.host.os") return std::string(item);
  return CattleLabel{Symbol("kubernetes.io/os"), label->value, label->any_value}
      .ToString();
}

absl::Status AddRules(const std::string& name, absl::string_view items,
                      ComposeService& service) {
  // The scheduler's own reader is the judge of what is well formed.
  k8s::Pod probe;
  auto& annotations = *probe.mutable_metadata()->mutable_annotations();
  annotations[std::string(kServiceLabel)] = "service";
  annotations[absl::StrCat(kAffinity, "/", name)] = std::string(items);
  if (const PodPtr pod = ToPod(probe); !pod->spec->invalid.empty()) {
    return Invalid(pod->spec->invalid);
  }
  for (absl::string_view item :
       absl::StrSplit(items, ',', absl::SkipWhitespace())) {
    item = absl::StripAsciiWhitespace(item);
    service.rules.push_back({name, name.starts_with("host_label")
                                       ? WithKubernetesOs(item)
                                       : std::string(item)});
  }
  return absl::OkStatus();
}

void AddPlain(const std::string& key, const std::string& value,
              ComposeService& service) {
  k8s::ObjectMeta& metadata = *service.pod.mutable_metadata();
  if (!IsLabelKey(key)) {
    service.notes.push_back(
        absl::StrCat("label ", Quoted(key),
                     " is not carried over: Kubernetes allows no such key"));
  } else if (IsLabelValue(value)) {
    (*metadata.mutable_labels())[key] = value;
  } else {
    (*metadata.mutable_annotations())[key] = value;
    service.notes.push_back(
        absl::StrCat("label ", Quoted(key),
                     " is an annotation, which no rule can match: Kubernetes "
                     "allows no such label value"));
  }
}

void Note(const CattleRule& rule, absl::string_view what,
          ComposeService& service) {
  service.notes.push_back(
      absl::StrCat(rule.name, " ", Quoted(rule.item), " ", what));
}

void Annotate(const CattleRule& rule, ComposeService& service) {
  std::string& items =
      (*service.pod.mutable_metadata()
            ->mutable_annotations())[absl::StrCat(kAffinity, "/", rule.name)];
  absl::StrAppend(&items, items.empty() ? "" : ",", rule.item);
}

void AddToNodeAffinity(const CattleRule& rule, absl::string_view ns,
                       ComposeService& service) {
  const std::string item = ExpandMacros(rule.item, ns, service);
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(item, '=');
  absl::string_view key = absl::StripAsciiWhitespace(parts.first);
  const absl::string_view value = absl::StripAsciiWhitespace(parts.second);
  const std::string lower_key = absl::AsciiStrToLower(key);
  if (IsImpliedHostLabel(lower_key) || !IsLabelKey(key) ||
      !IsLabelValue(value)) {
    Annotate(rule, service);
    Note(rule,
         "cannot be node affinity, and stays an annotation: each node that "
         "fails it gets a pod that stays Pending",
         service);
    return;
  }
  if (const absl::string_view topology = TopologyLabelFor(lower_key);
      !topology.empty()) {
    key = topology;
    Note(rule, absl::StrCat("is node affinity on ", key), service);
  }
  if (item != absl::AsciiStrToLower(item)) {
    Note(rule, "is node affinity, which does not ignore letter case", service);
  }

  k8s::NodeSelector& selector =
      *service.pod.mutable_spec()
           ->mutable_affinity()
           ->mutable_nodeaffinity()
           ->mutable_requiredduringschedulingignoredduringexecution();
  if (selector.nodeselectorterms().empty()) selector.add_nodeselectorterms();
  auto& requirement =
      *selector.mutable_nodeselectorterms(0)->add_matchexpressions();
  requirement.set_key(std::string(key));
  const bool negated = rule.name == "host_label_ne";
  if (absl::StrContains(item, '=')) {
    requirement.set_operator_(negated ? "NotIn" : "In");
    requirement.add_values(std::string(value));
  } else {
    requirement.set_operator_(negated ? "DoesNotExist" : "Exists");
  }
}

}  // namespace

absl::Status AddLabel(const std::string& key, absl::string_view value,
                      absl::string_view ns, ComposeService& service) {
  const std::string lower = absl::AsciiStrToLower(key);
  if (absl::StartsWith(lower, kAffinity)) {
    absl::string_view name = absl::string_view(lower).substr(kAffinity.size());
    if (absl::ConsumePrefix(&name, ":") || absl::ConsumePrefix(&name, "/")) {
      if (!name.empty()) return AddRules(std::string(name), value, service);
    }
    return Invalid(Quoted(key), ": expected a rule such as ", kAffinity,
                   ":host_label");
  }
  const std::optional<bool> flag = ParseBool(absl::AsciiStrToLower(value));
  if (lower == "io.rancher.scheduler.global") {
    if (!flag)
      return Invalid(key, ": expected true or false, got ", Quoted(value));
    service.global = *flag;
  } else if (lower == "io.rancher.container.start_once") {
    service.starts_once = flag.value_or(false);
  } else if (lower == "io.rancher.sidekicks") {
    for (const absl::string_view name :
         absl::StrSplit(value, ',', absl::SkipWhitespace()))
      service.sidekicks.emplace_back(absl::StripAsciiWhitespace(name));
  } else if (absl::StartsWith(lower, "io.rancher.")) {
    service.notes.push_back(
        absl::StrCat("label ", Quoted(key), " is not carried over"));
  } else {
    AddPlain(key, ExpandMacros(value, ns, service), service);
  }
  return absl::OkStatus();
}

void ApplyRules(absl::string_view ns, ComposeService& service) {
  for (const CattleRule& rule : service.rules) {
    if (!service.global) {
      Annotate(rule, service);
      if (!absl::StrContains(rule.name, "_label")) {
        Note(rule,
             "names a pod, but a workload's pods get generated names; prefer "
             "container_label",
             service);
      }
    } else if (rule.name == "host_label" || rule.name == "host_label_ne") {
      AddToNodeAffinity(rule, ns, service);
    } else {
      Note(rule,
           "is not carried over: a global service obeys only required host "
           "rules",
           service);
    }
  }
}

std::string ExpandMacros(absl::string_view text, absl::string_view ns,
                         const ComposeService& service) {
  return absl::StrReplaceAll(
      text, {{"${service_name}", service.written_name},
             {"${stack_name}", ns.empty() ? "${stack_name}" : ns}});
}

}  // namespace lodestone
