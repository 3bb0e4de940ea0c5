#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kube/convert.h"
#include "kube/convert_devices.h"
#include "kube/convert_eviction.h"
#include "kube/convert_evidence.h"
#include "kube/convert_gangs.h"
#include "kube/convert_parts.h"
#include "kube/convert_storage.h"
#include "model/pod_claims.h"

namespace lodestone {
namespace {

// Far above real use. It bounds what one pod can make a decision cost.
constexpr size_t kMaxTerms = 1000;

Symbol WithTag(const std::string& image) {
  const size_t last = image.find_last_of(":/");
  const bool tagged = last != std::string::npos && image[last] == ':';
  return Symbol(tagged ? image : image + ":latest");
}

void NeedFeature(absl::string_view feature, PodSpec& spec) {
  if (std::ranges::count(spec.node_features, Symbol(feature)) == 0)
    spec.node_features.emplace_back(feature);
}

void ReadContainer(const k8s::Container& container, bool keeps_running,
                   PodSpec& spec) {
  spec.images.push_back(WithTag(container.image()));
  if (std::ranges::any_of(container.restartpolicyrules(),
                          RestartsAllContainers))
    NeedFeature("RestartAllContainersOnContainerExits", spec);
  if (std::ranges::any_of(container.volumemounts(), HasBindOptions))
    NeedFeature("VolumeBindMountOptions", spec);
  if (!keeps_running) return;
  for (const k8s::ContainerPort& port : container.ports()) {
    if (port.hostport() <= 0) continue;
    spec.ports.push_back(
        {.port = port.hostport(),
         .protocol = Symbol(port.protocol().empty() ? "TCP" : port.protocol()),
         .ip = port.hostip() == "0.0.0.0" ? Symbol() : Symbol(port.hostip())});
  }
}

// Empty unless a requirement allows just one value. A null `key` stands for
// any.
Symbol OnlyValueOf(const std::vector<Requirement>& requirements,
                   const Symbol* key) {
  for (const Requirement& each : requirements) {
    if ((!key || each.key == *key) && each.op == Requirement::Operator::kIn &&
        each.values.size() == 1)
      return each.values.front();
  }
  return {};
}

Symbol PinnedNodeOf(const PodSpec& spec) {
  Symbol node;
  if (spec.required_nodes && spec.required_nodes->size() == 1) {
    const NodeTerm& term = spec.required_nodes->front();
    node = OnlyValueOf(term.names, nullptr);
    if (node.empty())
      node = OnlyValueOf(term.labels.requirements, &HostnameKey());
  }
  return node.empty()
             ? OnlyValueOf(spec.node_selector.requirements, &HostnameKey())
             : node;
}

void ReadNodeAffinity(const k8s::PodSpec& from, PodSpec& spec) {
  spec.node_selector = LabelSelector::Of(Labels::From(from.nodeselector()));
  const k8s::NodeAffinity& affinity = from.affinity().nodeaffinity();
  if (affinity.has_requiredduringschedulingignoredduringexecution()) {
    spec.required_nodes =
        ToNodeTerms(affinity.requiredduringschedulingignoredduringexecution());
  }
  for (const auto& term :
       affinity.preferredduringschedulingignoredduringexecution()) {
    if (term.weight() == 0) continue;
    NodeTerm preference = ToNodeTerm(term.preference());
    if (preference.labels.matches_nothing && preference.error.empty()) continue;
    spec.preferred_nodes.emplace_back(term.weight(), std::move(preference));
  }
}

// Keeps the valid terms even on error.
absl::Status ReadTerms(const k8s::PodAffinity& affinity, bool anti,
                       const Pod& pod, PodSpec& spec) {
  using Type = AffinityTerm::Type;
  absl::Status status;
  const auto add = [&](const k8s::PodAffinityTerm& term, Type type,
                       int32_t weight, int position) {
    spec.details.crosses_namespaces |=
        !term.namespaces().empty() || term.has_namespaceselector();
    absl::StatusOr<SelectorRef> selector = ToPodSelector(term, pod);
    if (selector.ok() && weight >= 0) {
      spec.terms.push_back({*std::move(selector), Symbol(term.topologykey()),
                            type, anti ? -weight : weight});
      return;
    }
    status.Update(InField(
        absl::StrCat("spec.affinity.",
                     anti ? "podAntiAffinity." : "podAffinity.",
                     type == Type::kPreferred ? "preferred" : "required",
                     "DuringSchedulingIgnoredDuringExecution[", position, "]"),
        selector.ok() ? Invalid("weight: is negative") : selector.status()));
  };
  const auto& required =
      affinity.requiredduringschedulingignoredduringexecution();
  for (int i = 0; i < required.size(); ++i) {
    add(required[i],
        anti ? Type::kRequiredAntiAffinity : Type::kRequiredAffinity, 0, i);
  }
  const auto& preferred =
      affinity.preferredduringschedulingignoredduringexecution();
  for (int i = 0; i < preferred.size(); ++i) {
    add(preferred[i].podaffinityterm(), Type::kPreferred, preferred[i].weight(),
        i);
  }
  return status;
}

absl::Status ReadSpread(const k8s::PodSpec& from, const Pod& pod,
                        PodSpec& spec) {
  for (int i = 0; i < from.topologyspreadconstraints_size(); ++i) {
    auto constraint =
        ToSpreadConstraint(from.topologyspreadconstraints(i), pod);
    if (!constraint.ok()) {
      return InField(absl::StrCat("spec.topologySpreadConstraints[", i, "]"),
                     constraint.status());
    }
    spec.spread.push_back(*std::move(constraint));
  }
  return absl::OkStatus();
}

void ReadOwner(const k8s::ObjectMeta& metadata, PodSpec& spec) {
  spec.tied_to_node =
      metadata.annotations().contains("kubernetes.io/config.mirror");
  const k8s::OwnerReference* owner = ControllerOf(metadata);
  if (!owner) return;
  spec.owner_kind_name = Symbol(owner->kind());
  spec.owner_name = Symbol(owner->name());
  spec.tied_to_node |= owner->kind() == "DaemonSet";
  for (const Kind kind :
       {Kind::kReplicationController, Kind::kReplicaSet, Kind::kStatefulSet}) {
    if (InfoOf(kind).name == owner->kind() &&
        InfoOf(kind).api_version == owner->apiversion())
      spec.owner_kind = kind;
  }
}

absl::Status ReadOwnRules(const k8s::ObjectMeta& metadata, const Pod& pod,
                          PodSpec& spec) {
  OwnRules rules;
  absl::Status status = ReadCattleRules(metadata, pod, spec, rules);
  status.Update(ReadRulesAnnotation(metadata, pod, rules, spec));
  ReadGang(metadata, spec.gang);
  if (rules != OwnRules())
    spec.own_rules = Interned<OwnRules>::Of(std::move(rules));
  return status;
}

absl::Status CheckSize(const PodSpec& spec) {
  size_t terms =
      spec.terms.size() + spec.spread.size() + spec.preferred_nodes.size();
  if (spec.required_nodes) terms += spec.required_nodes->size();
  if (spec.own_rules) terms += spec.own_rules->clauses.size();
  if (terms <= kMaxTerms) return absl::OkStatus();
  return Invalid("spec: ", terms,
                 " terms, constraints and rules; the limit is ", kMaxTerms);
}

PodSpec ToSpec(const k8s::Pod& message, const Pod& pod) {
  const k8s::PodSpec& from = message.spec();
  PodSpec spec{.scheduler_name =
                   Symbol(from.schedulername().empty() ? "default-scheduler"
                                                       : from.schedulername()),
               .priority = from.priority(),
               .may_preempt = from.preemptionpolicy() != "Never",
               .details = {.priority_class = Symbol(from.priorityclassname()),
                           .runtime_class = Symbol(from.runtimeclassname()),
                           .has_deadline = from.has_activedeadlineseconds()}};
  spec.in_scheduling_group =
      from.has_workloadref() || from.has_schedulinggroup();
  for (const k8s::PodSchedulingGate& gate : from.schedulinggates())
    spec.details.gates.emplace_back(gate.name());
  for (const k8s::Container& container : from.initcontainers()) {
    ReadContainer(container, container.restartpolicy() == "Always", spec);
  }
  for (const k8s::Container& container : from.containers()) {
    ReadContainer(container, /*keeps_running=*/true, spec);
  }
  if (from.hostnetwork() && from.has_hostusers() && !from.hostusers())
    NeedFeature("UserNamespacesHostNetworkSupport", spec);
  for (const k8s::Volume& volume : from.volumes()) {
    if (volume.volumesource().has_image())
      spec.volume_images.push_back(
          WithTag(volume.volumesource().image().reference()));
  }
  for (const k8s::Toleration& toleration : from.tolerations()) {
    spec.tolerations.push_back(ToToleration(toleration));
  }
  ReadNodeAffinity(from, spec);
  spec.pinned_node = PinnedNodeOf(spec);
  ReadOwner(message.metadata(), spec);
  spec.finite = spec.details.has_deadline || spec.owner_kind_name == "Job" ||
                from.restartpolicy() == "Never" ||
                from.restartpolicy() == "OnFailure";
  ReadEvictionWishes(message, spec.eviction);
  ReadCattleService(message.metadata(), pod, spec);

  absl::Status status = ReadDemand(message, spec);
  status.Update(
      ReadTerms(from.affinity().podaffinity(), /*anti=*/false, pod, spec));
  status.Update(
      ReadTerms(from.affinity().podantiaffinity(), /*anti=*/true, pod, spec));
  status.Update(ReadSpread(from, pod, spec));
  status.Update(ReadOwnRules(message.metadata(), pod, spec));
  status.Update(CheckSize(spec));
  spec.invalid = std::string(status.message());
  return spec;
}

Interned<PodClaims> ToClaims(const k8s::Pod& message) {
  PodClaims claims;
  ReadVolumes(message, claims);
  ReadDeviceClaims(message, claims);
  if (claims == PodClaims()) return {};
  return Interned<PodClaims>::Of(std::move(claims));
}

std::shared_ptr<const PendingStatus> ToPendingStatus(const k8s::Pod& message) {
  auto status = std::make_shared<PendingStatus>();
  status->resource_version = message.metadata().resourceversion();
  status->generation = message.metadata().generation();
  status->stored = message.metadata().has_creationtimestamp() &&
                   !message.metadata().uid().empty() &&
                   message.status().phase() == "Pending";
  status->nominated_node = Symbol(message.status().nominatednodename());
  for (const k8s::PodCondition& condition : message.status().conditions()) {
    if (condition.type() == kSteeredCondition) {
      status->steered_to = Symbol(condition.message());
    } else if (condition.type() == kHeldCondition) {
      status->held_node = Symbol(condition.message());
    } else if (condition.type() == "PodScheduled" &&
               condition.status() == "False") {
      status->failure_reason = condition.reason();
      status->failure_message = condition.message();
    }
  }
  status->resources_claim = Symbol(
      message.status().extendedresourceclaimstatus().resourceclaimname());
  return status;
}

}  // namespace

Toleration ToToleration(const k8s::Toleration& from) {
  using Operator = Toleration::Operator;
  Toleration toleration{.key = Symbol(from.key()),
                        .value = Symbol(from.value()),
                        .op = Operator::kUnknown,
                        .effect = ParseEffect(from.effect())};
  const std::string& op = from.operator_();
  if (op.empty() || op == "Equal") toleration.op = Operator::kEqual;
  if (op == "Exists") toleration.op = Operator::kExists;
  if (op == "Gt") toleration.op = Operator::kGt;
  if (op == "Lt") toleration.op = Operator::kLt;
  if (from.has_tolerationseconds())
    toleration.seconds = from.tolerationseconds();
  return toleration;
}

PodPtr ToPod(const k8s::Pod& message) {
  const k8s::ObjectMeta& metadata = message.metadata();
  const k8s::PodStatus& status = message.status();
  auto pod = std::make_shared<Pod>();
  ReadIdentity(Kind::kPod, metadata, *pod);
  pod->labels = Labels::From(metadata.labels());
  pod->spec = Interned<PodSpec>::Of(ToSpec(message, *pod));
  if (const std::optional<Demand> demand = DemandByTotals(message);
      demand && demand != pod->spec->demand) {
    PodSpec spec = *pod->spec;
    spec.demand = *demand;
    pod->resize = Interned<Resize>::Of(
        Resize{pod->spec, Interned<PodSpec>::Of(std::move(spec))});
  }
  pod->node_name = Symbol(message.spec().nodename());
  pod->claims = ToClaims(message);
  if (pod->node_name.empty()) pod->pending = ToPendingStatus(message);
  pod->created = metadata.creationtimestamp().seconds();
  pod->started = status.starttime().seconds();
  pod->terminating = metadata.has_deletiontimestamp();
  pod->starting = status.phase() == "Pending";
  pod->succeeded = status.phase() == "Succeeded";
  pod->finished = pod->succeeded || status.phase() == "Failed";
  pod->start = ToStartStatus(message);
  for (const k8s::PodCondition& condition : status.conditions()) {
    pod->unready |=
        condition.type() == "Ready" && condition.status() == "False";
    pod->preempted |= condition.type() == kDisruptionCondition &&
                      condition.status() == "True" &&
                      condition.reason() == kPreemptionReason;
  }
  return pod;
}

}  // namespace lodestone
