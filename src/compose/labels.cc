#include "compose/labels.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"
#include "codec/json.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "model/cattle_label.h"
#include "model/labels.h"
#include "model/object.h"
#include "rules/framework/rule.h"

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

}  // namespace

ComposeLabels::ComposeLabels(absl::string_view service, absl::string_view ns,
                             k8s::PodTemplateSpec& pod)
    : service_(service), ns_(ns), pod_(pod) {}

absl::Status ComposeLabels::Add(const std::string& key,
                                absl::string_view value) {
  const std::string lower = absl::AsciiStrToLower(key);
  if (absl::StartsWith(lower, kAffinity)) {
    absl::string_view name = absl::string_view(lower).substr(kAffinity.size());
    if (absl::ConsumePrefix(&name, ":") || absl::ConsumePrefix(&name, "/")) {
      if (!name.empty()) return AddRules(std::string(name), value);
    }
    return Invalid(Quoted(key), ": expected a rule such as ", kAffinity,
                   ":host_label");
  }
  if (lower == "io.rancher.scheduler.global") {
    const std::optional<bool> global =
        ParseBool(absl::AsciiStrToLower(absl::StripAsciiWhitespace(value)));
    if (!global) {
      return Invalid(key, ": expected true or false, got ", Quoted(value));
    }
    global_ = *global;
  } else if (absl::StartsWith(lower, "io.rancher.")) {
    notes_.push_back(absl::StrCat("label ", Quoted(key), " is not carried over",
                                  lower == "io.rancher.sidekicks"
                                      ? ": each sidekick is placed on its own"
                                      : ""));
  } else {
    AddPlain(key, value);
  }
  return absl::OkStatus();
}

absl::Status ComposeLabels::AddRules(const std::string& name,
                                     absl::string_view items) {
  // The scheduler's own reader is the judge of what is well formed.
  k8s::Pod probe;
  auto& annotations = *probe.mutable_metadata()->mutable_annotations();
  annotations[std::string(kServiceLabel)] = "service";
  annotations[absl::StrCat(kAffinity, "/", name)] = std::string(items);
  if (const PodPtr pod = ToPod(probe); !pod->spec->invalid.empty()) {
    return Invalid(pod->spec->invalid);
  }
  for (const absl::string_view item :
       absl::StrSplit(items, ',', absl::SkipWhitespace())) {
    rules_.push_back({name, std::string(absl::StripAsciiWhitespace(item))});
  }
  return absl::OkStatus();
}

void ComposeLabels::AddPlain(const std::string& key, absl::string_view value) {
  k8s::ObjectMeta& metadata = *pod_.mutable_metadata();
  const std::string expanded = ExpandMacros(value);
  if (!IsLabelKey(key)) {
    notes_.push_back(
        absl::StrCat("label ", Quoted(key),
                     " is not carried over: Kubernetes allows no such key"));
  } else if (IsLabelValue(expanded)) {
    (*metadata.mutable_labels())[key] = expanded;
  } else {
    (*metadata.mutable_annotations())[key] = expanded;
    notes_.push_back(absl::StrCat("label ", Quoted(key),
                                  " is an annotation, which no rule can match: "
                                  "Kubernetes allows no such label value"));
  }
}

std::vector<std::string> ComposeLabels::Finish() {
  for (const Rule& rule : rules_) {
    if (!global_) {
      Annotate(rule);
      if (!absl::StrContains(rule.name, "_label")) {
        Note(rule,
             "names a pod, but a workload's pods get generated names; prefer "
             "container_label");
      }
    } else if (rule.name == "host_label" || rule.name == "host_label_ne") {
      AddToNodeAffinity(rule);
    } else {
      Note(rule,
           "is not carried over: a global service obeys only required host "
           "rules");
    }
  }
  return std::move(notes_);
}

void ComposeLabels::Annotate(const Rule& rule) {
  std::string& items =
      (*pod_.mutable_metadata()
            ->mutable_annotations())[absl::StrCat(kAffinity, "/", rule.name)];
  absl::StrAppend(&items, items.empty() ? "" : ",", rule.item);
}

void ComposeLabels::AddToNodeAffinity(const Rule& rule) {
  const std::string item = ExpandMacros(rule.item);
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(item, '=');
  absl::string_view key = absl::StripAsciiWhitespace(parts.first);
  const absl::string_view value = absl::StripAsciiWhitespace(parts.second);
  const std::string lower_key = absl::AsciiStrToLower(key);
  if (IsImpliedHostLabel(lower_key) || !IsLabelKey(key) ||
      !IsLabelValue(value)) {
    Annotate(rule);
    Note(rule,
         "cannot be node affinity, and stays an annotation: each node that "
         "fails it gets a pod that stays Pending");
    return;
  }
  if (const absl::string_view topology = TopologyLabelFor(lower_key);
      !topology.empty()) {
    key = topology;
    Note(rule, absl::StrCat("is node affinity on ", key));
  }
  if (item != absl::AsciiStrToLower(item)) {
    Note(rule, "is node affinity, which does not ignore letter case");
  }

  k8s::NodeSelector& selector =
      *pod_.mutable_spec()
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

std::string ComposeLabels::ExpandMacros(absl::string_view text) const {
  return absl::StrReplaceAll(
      text, {{"${service_name}", service_},
             {"${stack_name}", ns_.empty() ? "${stack_name}" : ns_}});
}

void ComposeLabels::Note(const Rule& rule, absl::string_view what) {
  notes_.push_back(absl::StrCat(rule.name, " ", Quoted(rule.item), " ", what));
}

}  // namespace lodestone
