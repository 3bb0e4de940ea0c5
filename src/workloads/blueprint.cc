#include "workloads/blueprint.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "google/protobuf/message.h"
#include "k8s/workloads.pb.h"
#include "kube/admission.h"
#include "kube/convert_parts.h"
#include "kube/read_workload.h"
#include "kube/redact.h"
#include "kube/stored.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/selector.h"

namespace lodestone {
namespace {

constexpr int kDefaultPercent = 25;

// What the DaemonSet controller adds, so that its pods outlast a node's ills.
void TolerateNodeConditions(k8s::PodSpec& spec) {
  for (const char* key :
       {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    Tolerate(key, "NoExecute", spec);
  }
  for (const char* key :
       {"node.kubernetes.io/disk-pressure", "node.kubernetes.io/pid-pressure",
        "node.kubernetes.io/memory-pressure",
        "node.kubernetes.io/unschedulable"}) {
    Tolerate(key, "NoSchedule", spec);
  }
  if (spec.hostnetwork())
    Tolerate("node.kubernetes.io/network-unavailable", "NoSchedule", spec);
}

absl::Status CheckSelects(const k8s::LabelSelector& from, const k8s::Pod& pod) {
  ASSIGN_OR_RETURN(const LabelSelector selector, ToSelector(&from));
  if (selector.requirements.empty()) return Invalid("is missing or empty");
  if (selector.Matches(Labels::From(pod.metadata().labels())))
    return absl::OkStatus();
  return Invalid("does not match the template's labels");
}

// A number, or a percentage of `total`. Negative if it is neither.
int PodsIn(const k8s::IntOrString& value, int total, bool round_up) {
  if (value.type() == 0) return value.intval();
  absl::string_view text = value.strval();
  int percent = 0;
  if (!absl::ConsumeSuffix(&text, "%") || !absl::SimpleAtoi(text, &percent) ||
      percent < 0)
    return -1;
  return static_cast<int>(
      (int64_t{std::min(percent, 100)} * total + (round_up ? 99 : 0)) / 100);
}

// `daemons` says whose defaults and rounding apply.
Strategy ReadStrategy(const k8s::DeploymentStrategy& from, int pods,
                      bool daemons) {
  k8s::IntOrString quarter;
  quarter.set_type(1);
  quarter.set_strval(absl::StrCat(kDefaultPercent, "%"));
  const k8s::RollingUpdate& rolling = from.rollingupdate();
  Strategy strategy;
  if (from.type() == "Recreate") strategy.type = Strategy::Type::kRecreate;
  if (from.type() == "OnDelete") strategy.type = Strategy::Type::kKeepOldPods;
  if (rolling.has_maxsurge() || !daemons)
    strategy.max_surge = PodsIn(
        rolling.has_maxsurge() ? rolling.maxsurge() : quarter, pods, true);
  if (rolling.has_maxunavailable() || !daemons)
    strategy.max_unavailable = PodsIn(
        rolling.has_maxunavailable() ? rolling.maxunavailable() : quarter, pods,
        daemons);
  return strategy;
}

absl::Status CheckStrategy(const k8s::DeploymentStrategy& from, bool daemons) {
  const absl::string_view other = daemons ? "OnDelete" : "Recreate";
  if (from.type() == other) return absl::OkStatus();
  if (!from.type().empty() && from.type() != "RollingUpdate")
    return Invalid(Quoted(from.type()), " is neither RollingUpdate nor ",
                   other);
  const Strategy strategy = ReadStrategy(from, 100, daemons);
  if (strategy.max_surge < 0 || strategy.max_unavailable < 0)
    return Invalid("maxSurge and maxUnavailable take a number or a percentage");
  if (strategy.max_surge == 0 && strategy.max_unavailable == 0)
    return Invalid("maxSurge and maxUnavailable cannot both be 0");
  if (daemons && strategy.max_surge > 0 && strategy.max_unavailable > 0)
    return Invalid("with maxSurge, maxUnavailable must be 0");
  return absl::OkStatus();
}

}  // namespace

bool LoadWorkload(const ObjectStore& objects, Kind kind, const Symbol& ns,
                  const std::string& name, v1::Workload& workload) {
  workload.mutable_existing()->set_kind(std::string(InfoOf(kind).name));
  google::protobuf::Message& message = *FieldFor(kind, workload);
  const auto* stored = objects.Find<Controller>(kind, ns, name);
  if (stored && kind == Kind::kCronJob) {
    *workload.mutable_job()->mutable_spec() =
        stored->Parse<k8s::CronJob>().spec().jobtemplate().spec();
  } else if (stored) {
    message.ParseFromString(stored->bytes);
  }
  MetadataOf(message).set_name(name);
  MetadataOf(message).set_namespace_(ns.str());
  return stored != nullptr;
}

absl::StatusOr<Blueprint> Blueprint::Of(v1::Workload workload,
                                        absl::string_view default_namespace) {
  Blueprint blueprint;
  blueprint.workload_ = std::move(workload);
  RETURN_IF_ERROR(blueprint.Read());
  k8s::ObjectMeta& metadata = blueprint.metadata_;
  if (metadata.name().empty())
    metadata.set_name(
        std::string(absl::StripSuffix(metadata.generatename(), "-")));
  if (metadata.namespace_().empty())
    metadata.set_namespace_(
        default_namespace.empty() ? "default" : std::string(default_namespace));
  blueprint.ns_ = Symbol(metadata.namespace_());
  if (!blueprint.workload_.has_existing())
    RETURN_IF_ERROR(
        At(absl::StrCat(blueprint.kind_name(), " ", Quoted(metadata.name())),
           blueprint.Check()));
  blueprint.template_.mutable_metadata()->set_namespace_(metadata.namespace_());
  return blueprint;
}

std::optional<Blueprint> Blueprint::Load(const ObjectStore& objects,
                                         std::optional<Kind> kind,
                                         const Symbol& ns,
                                         const std::string& name) {
  v1::Workload workload;
  if (!kind || kind == Kind::kPod || !FieldFor(*kind, workload) ||
      !LoadWorkload(objects, *kind, ns, name, workload))
    return std::nullopt;
  return Of(std::move(workload), "").value();
}

absl::Status Blueprint::Read() {
  const v1::Workload& from = workload_;
  const auto kinds = {
      from.has_pod(),          from.has_deployment(),
      from.has_replica_set(),  from.has_replication_controller(),
      from.has_stateful_set(), from.has_daemon_set(),
      from.has_job()};
  if (std::ranges::count(kinds, true) != 1) {
    return Invalid(
        "a workload needs exactly one of pod, deployment, replicaSet, "
        "replicationController, statefulSet, daemonSet, job and existing");
  }
  if (from.has_deployment())
    ReadController(Kind::kDeployment, from.deployment());
  if (from.has_replica_set())
    ReadController(Kind::kReplicaSet, from.replica_set());
  if (from.has_replication_controller())
    ReadController(Kind::kReplicationController, from.replication_controller());
  if (from.has_stateful_set())
    ReadController(Kind::kStatefulSet, from.stateful_set());
  if (from.has_daemon_set())
    ReadController(Kind::kDaemonSet, from.daemon_set());
  if (from.has_job()) ReadController(Kind::kJob, from.job());
  if (from.has_pod()) {
    template_ = from.pod();
    metadata_ = template_.metadata();
    replicas_ = 1;
  }
  return absl::OkStatus();
}

template <typename Controller>
void Blueprint::ReadController(Kind kind, const Controller& from) {
  const auto& spec = from.spec();
  kind_ = kind;
  metadata_ = from.metadata();
  *template_.mutable_metadata() = spec.template_().metadata();
  *template_.mutable_spec() = spec.template_().spec();
  if constexpr (std::is_same_v<Controller, k8s::Job>) {
    const int done = workload_.has_existing() ? from.status().succeeded() : 0;
    replicas_ = spec.has_parallelism() ? spec.parallelism() : 1;
    if (spec.has_completions())
      replicas_ = std::min(
          *replicas_,
          spec.completions() - std::min(done, std::max(spec.completions(), 0)));
  } else if constexpr (std::is_same_v<Controller, k8s::ReplicationController>) {
    *selector_.mutable_matchlabels() = spec.selector().empty()
                                           ? template_.metadata().labels()
                                           : spec.selector();
  } else {
    selector_ = spec.selector();
  }
  if constexpr (requires { spec.replicas(); }) {
    if (spec.has_replicas()) replicas_ = spec.replicas();
  }
}

absl::Status Blueprint::Check() const {
  if (kind_ == Kind::kPod) {
    RETURN_IF_ERROR(CheckPod(template_));
  } else {
    RETURN_IF_ERROR(InField("spec.template", CheckPod(template_)));
    if (kind_ != Kind::kJob)
      RETURN_IF_ERROR(At("spec.selector", CheckSelects(selector_, template_)));
  }
  if (replicas_.value_or(0) < 0)
    return Invalid("spec: the number of pods is negative");
  RETURN_IF_ERROR(At("spec.strategy",
                     CheckStrategy(workload_.deployment().spec().strategy(),
                                   /*daemons=*/false)));
  RETURN_IF_ERROR(
      At("spec.updateStrategy",
         CheckStrategy(workload_.daemon_set().spec().updatestrategy(),
                       /*daemons=*/true)));
  if (const auto& update =
          workload_.stateful_set().spec().updatestrategy().rollingupdate();
      update.has_maxunavailable() &&
      PodsIn(update.maxunavailable(), 100, /*round_up=*/false) <= 0)
    return Invalid(
        "spec.updateStrategy: maxUnavailable takes a number or a percentage "
        "above 0");
  return CheckIdentity(metadata_);
}

absl::string_view Blueprint::kind_name() const {
  const absl::string_view custom = workload_.custom_kind();
  if (!custom.empty()) return custom.substr(0, custom.find('.'));
  if (workload_.has_existing()) return workload_.existing().kind();
  return InfoOf(kind_).name;
}

absl::string_view Blueprint::revision_label() const {
  switch (kind_) {
    case Kind::kDeployment:
      return workload_.custom_kind().empty() ? "pod-template-hash"
                                             : "rollouts-pod-template-hash";
    case Kind::kStatefulSet:
    case Kind::kDaemonSet:
      return "controller-revision-hash";
    case Kind::kJob:
      return "batch.kubernetes.io/controller-uid";
    default:
      return "";
  }
}

Strategy Blueprint::StrategyFor(int pods, const Features& features) const {
  Strategy strategy{.type = Strategy::Type::kRecreate};
  if (kind_ == Kind::kDeployment) {
    strategy = ReadStrategy(workload_.deployment().spec().strategy(), pods,
                            /*daemons=*/false);
    if (workload_.deployment().spec().paused())
      strategy.type = Strategy::Type::kKeepOldPods;
  } else if (kind_ == Kind::kDaemonSet) {
    strategy = ReadStrategy(workload_.daemon_set().spec().updatestrategy(),
                            pods, /*daemons=*/true);
  } else if (kind_ == Kind::kStatefulSet) {
    const k8s::StatefulSetSpec& spec = workload_.stateful_set().spec();
    strategy = {.type = spec.updatestrategy().type() == "OnDelete"
                            ? Strategy::Type::kKeepOldPods
                            : Strategy::Type::kRollingUpdate,
                .ordered = spec.podmanagementpolicy() != "Parallel",
                .partition = spec.updatestrategy().rollingupdate().partition()};
    if (features.Has(Gate::kMaxUnavailableStatefulSet)) {
      // The controller rounds down, whatever the API's documentation says.
      strategy.max_unavailable =
          PodsIn(spec.updatestrategy().rollingupdate().maxunavailable(), pods,
                 /*round_up=*/false);
      strategy.counts_every_pod = true;
      strategy.unready_first = !strategy.ordered && features.IsAtLeast(37);
    }
  } else if (kind_ == Kind::kReplicaSet ||
             kind_ == Kind::kReplicationController) {
    strategy.type = Strategy::Type::kKeepOldPods;
  }
  // Rounding can make both zero.
  if (strategy.max_surge <= 0 && strategy.max_unavailable <= 0)
    strategy.max_unavailable = 1;
  strategy.max_surge = std::clamp(strategy.max_surge, 0, std::max(pods, 1));
  return strategy;
}

k8s::Pod Blueprint::WithControllersPart(k8s::Pod pod,
                                        absl::string_view revision) const {
  // It may be a copy of a live object.
  k8s::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_namespace_(ns_.str());
  metadata.clear_uid();
  metadata.clear_creationtimestamp();
  metadata.clear_deletiontimestamp();
  pod.clear_status();
  if (kind_ == Kind::kPod) return pod;

  const std::string hash =
      revision.empty() ? absl::StrCat(absl::Hex(
                             FoldedHash(absl::StrCat(kind_name(), FullName()))))
                       : std::string(revision);
  auto& labels = *metadata.mutable_labels();
  if (!revision_label().empty()) labels[std::string(revision_label())] = hash;
  const KindInfo& info =
      InfoOf(kind_ == Kind::kDeployment ? Kind::kReplicaSet : kind_);
  metadata.clear_ownerreferences();
  k8s::OwnerReference& owner = *metadata.add_ownerreferences();
  owner.set_apiversion(std::string(info.api_version));
  owner.set_kind(std::string(info.name));
  owner.set_name(kind_ == Kind::kDeployment
                     ? absl::StrCat(metadata_.name(), "-", hash)
                     : metadata_.name());
  owner.set_controller(true);
  if (kind_ == Kind::kJob) {
    labels["controller-uid"] = hash;
    labels["job-name"] = labels["batch.kubernetes.io/job-name"] =
        metadata_.name();
  }
  if (kind_ == Kind::kDaemonSet) TolerateNodeConditions(*pod.mutable_spec());
  return pod;
}

ObjectPtr Blueprint::GroupOf(const k8s::Pod& pod) const {
  if (kind_ == Kind::kPod || kind_ == Kind::kJob || kind_ == Kind::kDaemonSet)
    return nullptr;
  k8s::LabelSelector selector = selector_;
  if (kind_ == Kind::kDeployment) {
    const std::string key(revision_label());
    (*selector.mutable_matchlabels())[key] = pod.metadata().labels().at(key);
  }
  auto group = std::make_shared<Controller>();
  group->kind = kind_ == Kind::kDeployment ? Kind::kReplicaSet : kind_;
  group->ns = ns_;
  group->name = pod.metadata().ownerreferences(0).name();
  group->selector = ToSelector(&selector).value_or(LabelSelector::Nothing());
  return group;
}

std::string Blueprint::NameOf(int index) const {
  if (kind_ == Kind::kStatefulSet)
    return absl::StrCat(metadata_.name(), "-",
                        int64_t{first_ordinal()} + index);
  return kind_ == Kind::kPod && index == 0
             ? metadata_.name()
             : absl::StrCat(metadata_.name(), "#", index + 1);
}

bool Blueprint::Owns(const Pod& pod) const {
  if (pod.ns != ns_) return false;
  if (kind_ == Kind::kPod) return pod.name == metadata_.name();
  const PodSpec& spec = *pod.spec;
  if (kind_ != Kind::kDeployment)
    return (spec.owner_kind_name == kind_name() ||
            (!workload_.custom_kind().empty() &&
             spec.owner_kind_name == InfoOf(kind_).name)) &&
           spec.owner_name.view() == metadata_.name();
  absl::string_view rest = spec.owner_name.view();
  if (spec.owner_kind_name != "ReplicaSet" ||
      !absl::ConsumePrefix(&rest, metadata_.name()) ||
      !absl::ConsumePrefix(&rest, "-"))
    return false;
  const Symbol* hash = pod.labels.Find(Symbol(revision_label()));
  return hash != nullptr && *hash == rest;
}

}  // namespace lodestone
