#include "insight/simulate/release.h"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "google/protobuf/util/message_differencer.h"
#include "insight/simulate/existing.h"
#include "kube/convert_parts.h"
#include "kube/helm.h"
#include "kube/operators.h"
#include "kube/template_digest.h"
#include "model/evidence.h"

namespace lodestone {
namespace {

using google::protobuf::util::MessageDifferencer;

bool IsStored(const ObjectStore& objects, const Blueprint& blueprint) {
  return blueprint.workload().custom_kind().empty() &&
         objects.Get(blueprint.kind(), blueprint.ns(),
                     blueprint.metadata().name());
}

// Of what a snapshot keeps, and with the API server's defaults.
k8s::StatefulSetSpec ClaimTemplatesOf(const k8s::StatefulSetSpec& spec) {
  k8s::StatefulSetSpec only;
  for (const k8s::PersistentVolumeClaim& from : spec.volumeclaimtemplates()) {
    k8s::PersistentVolumeClaim& claim = *only.add_volumeclaimtemplates();
    claim.mutable_metadata()->set_name(from.metadata().name());
    *claim.mutable_metadata()->mutable_labels() = from.metadata().labels();
    *claim.mutable_spec() = from.spec();
    if (claim.spec().volumemode() == "Filesystem")
      claim.mutable_spec()->clear_volumemode();
    for (auto& [name, size] :
         *claim.mutable_spec()->mutable_resources()->mutable_requests())
      size.set_string(
          absl::StrCat(ToUnits(ParseQuantity(size.string()).value_or(0))));
  }
  return only;
}

// The first field that the manifest changes and may not. Empty if there is
// none.
absl::string_view FindFixedField(const Blueprint& blueprint,
                                 const Blueprint& stored) {
  const v1::Workload& applied = blueprint.workload();
  if (IsMadeAnew(blueprint.metadata()) ||
      !KnowsSameTemplates(stored.metadata()))
    return "";
  if (blueprint.kind() == Kind::kJob)
    return !stored.workload().job().spec().suspend() &&
                   IsSameTemplate(applied.normalized_digest(),
                                  stored.metadata()) == false
               ? "template"
               : "";
  if (!MessageDifferencer::Equivalent(blueprint.selector(), stored.selector()))
    return "selector";
  const k8s::StatefulSetSpec& a = applied.stateful_set().spec();
  const k8s::StatefulSetSpec& b = stored.workload().stateful_set().spec();
  if (a.servicename() != b.servicename()) return "serviceName";
  if ((a.podmanagementpolicy() == "Parallel") !=
      (b.podmanagementpolicy() == "Parallel"))
    return "podManagementPolicy";
  return MessageDifferencer::Equivalent(ClaimTemplatesOf(a),
                                        ClaimTemplatesOf(b))
             ? ""
             : "volumeClaimTemplates";
}

// It makes no ReplicaSet, and scales the one that it has.
void TakeTemplateOfReplicaSet(const ObjectStore& objects, Blueprint& paused) {
  const Controller* newest = NewestReplicaSet(objects, paused);
  if (!newest) return;
  const auto set = newest->Parse<k8s::ReplicaSet>();
  if (!set.spec().has_template_()) return;
  v1::Workload workload = paused.workload();
  *workload.mutable_deployment()->mutable_spec()->mutable_template_() =
      set.spec().template_();
  workload.clear_admitted_pod();
  workload.clear_pod_security();
  if (auto old = Blueprint::Of(std::move(workload), paused.ns().view());
      old.ok())
    paused = *std::move(old);
}

// The operator's own flags size its helper containers, as the cluster shows.
void TakeHelpersOfOperator(const ObjectStore& objects, Blueprint& made) {
  const std::optional<Blueprint> stored =
      Blueprint::Load(objects, made.kind(), made.ns(), made.metadata().name());
  if (!stored) return;
  v1::Workload workload = made.workload();
  k8s::PodSpec& spec = *workload.mutable_stateful_set()
                            ->mutable_spec()
                            ->mutable_template_()
                            ->mutable_spec();
  const auto take = [](const auto& from, auto& containers) {
    for (k8s::Container& container : containers) {
      const auto old =
          std::ranges::find(from, container.name(), &k8s::Container::name);
      if (old != from.end() && IsDefaultReloader(container))
        *container.mutable_resources() = old->resources();
    }
  };
  take(stored->pod_template().spec().containers(), *spec.mutable_containers());
  take(stored->pod_template().spec().initcontainers(),
       *spec.mutable_initcontainers());
  if (auto taken = Blueprint::Of(std::move(workload), made.ns().view());
      taken.ok())
    made = *std::move(taken);
}

}  // namespace

bool IsUpgrade(const ObjectStore& objects,
               const std::vector<Blueprint>& blueprints) {
  return std::ranges::any_of(blueprints, [&](const Blueprint& each) {
    return !IsHelmHook(each.metadata()) && IsStored(objects, each);
  });
}

void OrderHooks(bool is_upgrade, std::vector<Blueprint>& blueprints) {
  const auto phase_of = [&](const Blueprint& each) {
    return HelmPhaseOf(each.metadata(), is_upgrade);
  };
  // Hooks that are asked about by themselves are answered for.
  if (std::ranges::any_of(blueprints, [&](const Blueprint& each) {
        return phase_of(each).has_value();
      }))
    std::erase_if(blueprints,
                  [&](const Blueprint& each) { return !phase_of(each); });
  std::ranges::stable_sort(blueprints, {}, [&](const Blueprint& each) {
    const bool is_hook = IsHelmHook(each.metadata());
    return std::tuple(phase_of(each),
                      is_hook ? HelmWeightOf(each.metadata()) : 0,
                      is_hook ? absl::string_view(each.metadata().name()) : "");
  });
}

bool RunsAlone(const Blueprint& blueprint) {
  return IsHelmHook(blueprint.metadata()) &&
         !blueprint.workload().has_existing() &&
         (blueprint.kind() == Kind::kJob || blueprint.kind() == Kind::kPod);
}

absl::Status MeetStoredWorkload(View& view, Blueprint& blueprint) {
  const Kind kind = blueprint.kind();
  if (blueprint.is_made_by_operator())
    TakeHelpersOfOperator(view.objects(), blueprint);
  if (!HasRevisions(kind) || !IsStored(view.objects(), blueprint))
    return absl::OkStatus();
  const std::string name = blueprint.metadata().name();
  if (!blueprint.workload().has_existing()) {
    // A watch gives too little of a template. Without an answer, it is not
    // judged.
    for (ObjectPtr& whole : view.evidence()
                                .Find(kind, blueprint.ns(), name)
                                .value_or(std::vector<ObjectPtr>()))
      view.index().Upsert(std::move(whole));
    const Blueprint stored =
        Blueprint::Load(view.objects(), kind, blueprint.ns(), name).value();
    if (const absl::string_view field = FindFixedField(blueprint, stored);
        !field.empty())
      return Invalid(blueprint.kind_name(), " ", Quoted(blueprint.FullName()),
                     ": spec.", field,
                     ": differs from the cluster's, and the API server lets "
                     "nothing change it");
  }
  if (blueprint.workload().deployment().spec().paused())
    TakeTemplateOfReplicaSet(view.objects(), blueprint);
  return absl::OkStatus();
}

}  // namespace lodestone
