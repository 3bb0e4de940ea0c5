#include "kube/admission.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "model/labels.h"
#include "model/taint.h"

namespace lodestone {
namespace {

using StringMap = google::protobuf::Map<std::string, std::string>;

constexpr int kMaxWeight = 100;
constexpr int kDefaultTolerationSeconds = 300;

// Checks each element of `list`, which errors call `field`.
template <typename List, typename Check>
absl::Status CheckEach(absl::string_view field, const List& list, Check check) {
  for (int i = 0; i < list.size(); ++i) {
    RETURN_IF_ERROR(At(absl::StrCat(field, "[", i, "]"), check(list[i])));
  }
  return absl::OkStatus();
}

absl::Status CheckLabels(const StringMap& labels) {
  for (const auto& [key, value] : Labels::From(labels)) {
    RETURN_IF_ERROR(CheckLabel(key.view(), value.view()));
  }
  return absl::OkStatus();
}

bool IsExtendedResource(absl::string_view name) {
  return absl::StrContains(name, '/') &&
         !absl::StrContains(name, "kubernetes.io/");
}

absl::Status CheckResourceNames(const QuantityMap& amounts) {
  for (const auto& [name, amount] : amounts) {
    if (name != "cpu" && name != "memory" && name != "ephemeral-storage" &&
        !absl::StartsWith(name, "hugepages-") && !absl::StrContains(name, '/'))
      return Invalid(
          Quoted(name),
          " is no resource. Use cpu, memory, ephemeral-storage, "
          "hugepages-SIZE, or a name with a domain such as nvidia.com/gpu");
  }
  return absl::OkStatus();
}

// What the pod requests for itself must cover its containers.
absl::Status CheckPodResources(const k8s::PodSpec& whole) {
  const QuantityMap& own = whole.resources().requests();
  if (own.empty()) return absl::OkStatus();
  k8s::Pod pod;
  k8s::PodSpec& spec = *pod.mutable_spec() = whole;
  spec.clear_resources();
  spec.clear_overhead();
  ApplyResourceDefaults(spec);
  const Resources containers = ToPod(pod)->spec->demand.requests;
  for (const auto& [name, request] : own) {
    if (ToAmount(name, ParseQuantity(request.string()).value_or(0)) <
        containers.Get(Symbol(name)))
      return Invalid("the request for ", Quoted(name),
                     " is less than the containers' ",
                     FormatAmount(Symbol(name), containers.Get(Symbol(name))));
  }
  return absl::OkStatus();
}

absl::Status CheckContainer(const k8s::Container& container) {
  const auto& requests = container.resources().requests();
  RETURN_IF_ERROR(CheckResourceNames(requests));
  RETURN_IF_ERROR(CheckResourceNames(container.resources().limits()));
  for (const auto& [name, limit] : container.resources().limits()) {
    const auto request = requests.find(name);
    if (request != requests.end() && ParseQuantity(request->second.string()) >
                                         ParseQuantity(limit.string())) {
      return Invalid("the request for ", Quoted(name), " exceeds its limit");
    }
  }
  const auto& limits = container.resources().limits();
  for (const auto& [name, request] : requests) {
    if (!IsExtendedResource(name) && !absl::StartsWith(name, "hugepages-"))
      continue;
    const auto limit = limits.find(name);
    if (limit == limits.end() || ParseQuantity(limit->second.string()) !=
                                     ParseQuantity(request.string()))
      return Invalid("the request for ", Quoted(name),
                     " needs a limit that equals it");
  }
  for (const auto& [name, limit] : limits) {
    if (IsExtendedResource(name) &&
        ToMillis(ParseQuantity(limit.string()).value_or(0)) % 1000 != 0)
      return Invalid("the limit for ", Quoted(name), " must be a whole number");
  }
  return absl::OkStatus();
}

absl::Status CheckToleration(const k8s::Toleration& toleration) {
  const std::string& op = toleration.operator_();
  const bool exists = op == "Exists";
  if (!exists && !op.empty() && op != "Equal" && op != "Gt" && op != "Lt") {
    return Invalid(Quoted(op), " is neither Equal nor Exists");
  }
  if (exists && !toleration.value().empty()) {
    return Invalid("Exists takes no value");
  }
  const Effect effect = ParseEffect(toleration.effect());
  if (effect == Effect::kUnknown) {
    return Invalid(Quoted(toleration.effect()),
                   " is not NoSchedule, PreferNoSchedule or NoExecute");
  }
  if (toleration.has_tolerationseconds() && effect != Effect::kNoExecute) {
    return Invalid("tolerationSeconds needs the effect NoExecute");
  }
  if (!toleration.key().empty()) {
    return CheckLabel(toleration.key(), toleration.value());
  }
  return exists ? absl::OkStatus() : Invalid("an empty key needs Exists");
}

absl::Status CheckWeight(int weight) {
  if (weight >= 1 && weight <= kMaxWeight) return absl::OkStatus();
  return Invalid("weight must be from 1 to ", kMaxWeight);
}

absl::Status CheckNodeTerm(const k8s::NodeSelectorTerm& term) {
  const std::string error = ToNodeTerm(term).error;
  return error.empty() ? absl::OkStatus() : Invalid(error);
}

absl::Status CheckNodeAffinity(const k8s::NodeAffinity& affinity) {
  const auto& terms = affinity.requiredduringschedulingignoredduringexecution()
                          .nodeselectorterms();
  const absl::string_view field =
      "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
  if (affinity.has_requiredduringschedulingignoredduringexecution() &&
      terms.empty()) {
    return Invalid(field, ": needs at least one term");
  }
  RETURN_IF_ERROR(CheckEach(field, terms, CheckNodeTerm));
  return CheckEach("preferredDuringSchedulingIgnoredDuringExecution",
                   affinity.preferredduringschedulingignoredduringexecution(),
                   [](const k8s::PreferredSchedulingTerm& term) {
                     RETURN_IF_ERROR(CheckWeight(term.weight()));
                     return CheckNodeTerm(term.preference());
                   });
}

absl::Status CheckPodTerm(const k8s::PodAffinityTerm& term) {
  RETURN_IF_ERROR(At("topologyKey", CheckLabel(term.topologykey())));
  for (const auto* keys : {&term.matchlabelkeys(), &term.mismatchlabelkeys()}) {
    for (const std::string& key : *keys) {
      if (!term.has_labelselector()) {
        return Invalid(
            "matchLabelKeys and mismatchLabelKeys need a "
            "labelSelector");
      }
      RETURN_IF_ERROR(CheckLabel(key));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPodAffinity(const k8s::PodAffinity& affinity) {
  RETURN_IF_ERROR(CheckEach(
      "requiredDuringSchedulingIgnoredDuringExecution",
      affinity.requiredduringschedulingignoredduringexecution(), CheckPodTerm));
  return CheckEach("preferredDuringSchedulingIgnoredDuringExecution",
                   affinity.preferredduringschedulingignoredduringexecution(),
                   [](const k8s::WeightedPodAffinityTerm& term) {
                     RETURN_IF_ERROR(CheckWeight(term.weight()));
                     return CheckPodTerm(term.podaffinityterm());
                   });
}

absl::Status CheckSpread(const k8s::PodSpec& spec) {
  std::set<std::pair<std::string, std::string>> seen;
  return CheckEach(
      "topologySpreadConstraints", spec.topologyspreadconstraints(),
      [&](const k8s::TopologySpreadConstraint& c) {
        if (c.topologykey().empty()) return Invalid("needs a topologyKey");
        if (!seen.emplace(c.topologykey(), c.whenunsatisfiable()).second) {
          return Invalid("repeats a topologyKey and whenUnsatisfiable");
        }
        if (c.has_mindomains() && c.whenunsatisfiable() == "ScheduleAnyway") {
          return Invalid("minDomains needs DoNotSchedule");
        }
        if (!c.matchlabelkeys().empty() && !c.has_labelselector()) {
          return Invalid("matchLabelKeys needs a labelSelector");
        }
        return absl::OkStatus();
      });
}

absl::Status CheckSpec(const k8s::PodSpec& spec) {
  if (spec.containers().empty()) return Invalid("containers: there are none");
  RETURN_IF_ERROR(CheckEach("containers", spec.containers(), CheckContainer));
  RETURN_IF_ERROR(
      CheckEach("initContainers", spec.initcontainers(), CheckContainer));
  RETURN_IF_ERROR(At("resources", CheckPodResources(spec)));
  RETURN_IF_ERROR(At("nodeSelector", CheckLabels(spec.nodeselector())));
  RETURN_IF_ERROR(
      CheckEach("tolerations", spec.tolerations(), CheckToleration));
  const k8s::Affinity& affinity = spec.affinity();
  RETURN_IF_ERROR(InField("affinity.nodeAffinity",
                          CheckNodeAffinity(affinity.nodeaffinity())));
  RETURN_IF_ERROR(InField("affinity.podAffinity",
                          CheckPodAffinity(affinity.podaffinity())));
  RETURN_IF_ERROR(InField("affinity.podAntiAffinity",
                          CheckPodAffinity(affinity.podantiaffinity())));
  return CheckSpread(spec);
}

void DefaultContainer(bool host_network, k8s::Container& container) {
  k8s::ResourceRequirements& resources = *container.mutable_resources();
  resources.mutable_requests()->insert(resources.limits().begin(),
                                       resources.limits().end());
  for (k8s::ContainerPort& port : *container.mutable_ports()) {
    if (host_network && port.hostport() == 0) {
      port.set_hostport(port.containerport());
    }
  }
}

// The pod's own limit stands in only for what no container requests.
void DefaultPodResources(k8s::PodSpec& spec) {
  for (const auto& limit : spec.resources().limits()) {
    const auto requests = [&](const k8s::Container& container) {
      return container.resources().requests().contains(limit.first);
    };
    if (std::ranges::none_of(spec.containers(), requests) &&
        std::ranges::none_of(spec.initcontainers(), requests)) {
      spec.mutable_resources()->mutable_requests()->insert(limit);
    }
  }
}

void MergeLabelKeys(const StringMap& labels, k8s::PodAffinityTerm& term) {
  const auto merge = [&](const auto& keys, const char* op) {
    for (const std::string& key : keys) {
      const auto label = labels.find(key);
      if (label == labels.end() || !term.has_labelselector()) continue;
      auto& requirement = *term.mutable_labelselector()->add_matchexpressions();
      requirement.set_key(key);
      requirement.set_operator_(op);
      requirement.add_values(label->second);
    }
  };
  merge(term.matchlabelkeys(), "In");
  merge(term.mismatchlabelkeys(), "NotIn");
}

void MergeLabelKeys(const StringMap& labels, k8s::PodAffinity& affinity) {
  for (auto& term :
       *affinity.mutable_requiredduringschedulingignoredduringexecution()) {
    MergeLabelKeys(labels, term);
  }
  for (auto& term :
       *affinity.mutable_preferredduringschedulingignoredduringexecution()) {
    MergeLabelKeys(labels, *term.mutable_podaffinityterm());
  }
}

void DefaultTolerations(k8s::PodSpec& spec) {
  for (const char* key :
       {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const auto covers = [&](const k8s::Toleration& t) {
      return (t.key().empty() || t.key() == key) &&
             (t.effect().empty() || t.effect() == "NoExecute");
    };
    if (std::ranges::any_of(spec.tolerations(), covers)) continue;
    Tolerate(key, "NoExecute", spec)
        .set_tolerationseconds(kDefaultTolerationSeconds);
  }
}

}  // namespace

absl::Status CheckIdentity(const k8s::ObjectMeta& metadata) {
  if (metadata.name().empty()) return Invalid("metadata.name: is missing");
  if (!IsDnsSubdomain(metadata.name())) {
    return Invalid("metadata.name: ", Quoted(metadata.name()),
                   " is not a DNS name in lower case");
  }
  const std::string& ns = metadata.namespace_();
  if (!ns.empty() && !IsDnsLabel(ns)) {
    return Invalid("metadata.namespace: ", Quoted(ns),
                   " is not up to 63 lower-case letters, digits and dashes");
  }
  return At("metadata.labels", CheckLabels(metadata.labels()));
}

absl::Status CheckPod(const k8s::Pod& pod) {
  RETURN_IF_ERROR(At("metadata.labels", CheckLabels(pod.metadata().labels())));
  RETURN_IF_ERROR(InField("spec", CheckSpec(pod.spec())));
  // Conversion checks the selectors, constraints and quantities.
  k8s::Pod plain = pod;
  plain.mutable_metadata()->clear_annotations();
  ApplyDefaults(plain);
  const std::string invalid = ToPod(plain)->spec->invalid;
  return invalid.empty() ? absl::OkStatus() : Invalid(invalid);
}

void ApplyResourceDefaults(k8s::PodSpec& spec) {
  for (auto* list :
       {spec.mutable_initcontainers(), spec.mutable_containers()}) {
    for (k8s::Container& container : *list) {
      DefaultContainer(spec.hostnetwork(), container);
    }
  }
  DefaultPodResources(spec);
}

void ApplyDefaults(k8s::Pod& pod) {
  k8s::PodSpec& spec = *pod.mutable_spec();
  ApplyResourceDefaults(spec);
  // Conversion merges the matchLabelKeys of spread constraints.
  const StringMap& labels = pod.metadata().labels();
  MergeLabelKeys(labels, *spec.mutable_affinity()->mutable_podaffinity());
  MergeLabelKeys(labels, *spec.mutable_affinity()->mutable_podantiaffinity());
  DefaultTolerations(spec);
}

k8s::Toleration& Tolerate(const char* key, const char* effect,
                          k8s::PodSpec& spec) {
  k8s::Toleration& toleration = *spec.add_tolerations();
  toleration.set_key(key);
  toleration.set_operator_("Exists");
  toleration.set_effect(effect);
  return toleration;
}

}  // namespace lodestone
