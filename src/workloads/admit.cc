#include "workloads/admit.h"

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "k8s/admission.pb.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "workloads/caveats.h"
#include "workloads/limit_range.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

// The two classes that every cluster has.
constexpr int32_t kClusterCritical = 2'000'000'000;
constexpr int32_t kNodeCritical = kClusterCritical + 1000;

template <typename Message>
const Stored<Message>* Find(const ObjectStore& objects, Kind kind,
                            absl::string_view name) {
  return objects.Find<Stored<Message>>(kind, Symbol(), name);
}

// The object is not there: that is a refusal, unless its kind is unlisted.
absl::Status Missing(const ObjectStore& objects, Kind kind,
                     absl::string_view name, Caveats& caveats) {
  return caveats.Lacks(objects, kind)
             ? absl::OkStatus()
             : Invalid("the ", InfoOf(kind).name, " ", name, " does not exist");
}

absl::Status CheckServiceAccount(const ObjectStore& objects,
                                 const k8s::Pod& pod, Caveats& caveats) {
  const std::string& name = pod.spec().serviceaccountname().empty()
                                ? pod.spec().serviceaccount()
                                : pod.spec().serviceaccountname();
  // Every namespace is given the default one.
  if (name.empty() || name == "default" ||
      objects.Get(Kind::kServiceAccount, Symbol(pod.metadata().namespace_()),
                  name))
    return absl::OkStatus();
  return Missing(objects, Kind::kServiceAccount, name, caveats);
}

// Of several, the lowest counts.
const Stored<k8s::PriorityClass>* DefaultPriorityClass(
    const ObjectStore& objects) {
  const Stored<k8s::PriorityClass>* lowest = nullptr;
  objects.ForEach(Kind::kPriorityClass, [&](const ObjectPtr& object) {
    const auto& each = static_cast<const Stored<k8s::PriorityClass>&>(*object);
    if (each.message.globaldefault() &&
        (!lowest || each.message.value() < lowest->message.value()))
      lowest = &each;
  });
  return lowest;
}

absl::Status ApplyPriorityClass(const ObjectStore& objects, k8s::PodSpec& spec,
                                Caveats& caveats) {
  const std::string name = spec.priorityclassname();
  if (name == "system-cluster-critical" || name == "system-node-critical") {
    spec.set_priority(name == "system-node-critical" ? kNodeCritical
                                                     : kClusterCritical);
    return absl::OkStatus();
  }
  const auto* found = name.empty() ? DefaultPriorityClass(objects)
                                   : Find<k8s::PriorityClass>(
                                         objects, Kind::kPriorityClass, name);
  if (!found)
    return name.empty() ? absl::OkStatus()
                        : Missing(objects, Kind::kPriorityClass, name, caveats);
  if (spec.has_priority() && spec.priority() != found->message.value())
    return Invalid("spec.priority differs from that of the PriorityClass ",
                   found->name);
  if (name.empty())
    caveats.Note(absl::StrCat("The default PriorityClass ", found->name,
                              " gives the priority ", found->message.value(),
                              "."));
  spec.set_priorityclassname(found->name);
  spec.set_priority(found->message.value());
  if (found->message.has_preemptionpolicy())
    spec.set_preemptionpolicy(found->message.preemptionpolicy());
  return absl::OkStatus();
}

absl::Status ApplyRuntimeClass(const ObjectStore& objects, k8s::PodSpec& spec,
                               Caveats& caveats) {
  const std::string& name = spec.runtimeclassname();
  if (name.empty()) return absl::OkStatus();
  const auto* found =
      Find<k8s::RuntimeClass>(objects, Kind::kRuntimeClass, name);
  if (!found) return Missing(objects, Kind::kRuntimeClass, name, caveats);
  const k8s::Scheduling& scheduling = found->message.scheduling();
  std::vector<std::string> added;
  for (const auto& [key, value] : Labels::From(scheduling.nodeselector())) {
    const std::string& own = spec.mutable_nodeselector()
                                 ->insert({key.str(), value.str()})
                                 .first->second;
    if (own != value.view())
      return Invalid("the nodeSelector has ", key.view(), "=", own,
                     ", but the RuntimeClass ", name, " needs ", value.view());
    added.push_back(
        absl::StrCat("the nodeSelector ", key.view(), "=", value.view()));
  }
  spec.mutable_tolerations()->MergeFrom(scheduling.tolerations());
  if (!scheduling.tolerations().empty())
    added.push_back(Several(scheduling.tolerations_size(), "toleration"));
  *spec.mutable_overhead() = found->message.overhead().podfixed();
  if (!spec.overhead().empty()) added.emplace_back("an overhead");
  if (!added.empty())
    caveats.Note(absl::StrCat("The RuntimeClass ", name, " adds ",
                              absl::StrJoin(added, " and "), "."));
  return absl::OkStatus();
}

const StorageClass* DefaultStorageClass(const ObjectStore& objects) {
  const StorageClass* newest = nullptr;
  objects.ForEach(Kind::kStorageClass, [&](const ObjectPtr& object) {
    const auto& each = static_cast<const StorageClass&>(*object);
    if (each.is_default &&
        (!newest || std::tie(newest->created, each.name) <
                        std::tie(each.created, newest->name)))
      newest = &each;
  });
  return newest;
}

}  // namespace

absl::Status AdmitPod(const ObjectStore& objects, k8s::Pod& pod,
                      Caveats& caveats) {
  ApplyResourceDefaults(*pod.mutable_spec());

  RETURN_IF_ERROR(ApplyLimitRanges(objects, pod, caveats));
  RETURN_IF_ERROR(CheckServiceAccount(objects, pod, caveats));
  RETURN_IF_ERROR(ApplyPriorityClass(objects, *pod.mutable_spec(), caveats));
  return ApplyRuntimeClass(objects, *pod.mutable_spec(), caveats);
}

bool LacksStorage(const ObjectStore& objects) {
  if (objects.IsUnlisted(Kind::kStorageClass) ||
      objects.IsUnlisted(Kind::kPersistentVolumeClaim))
    return true;
  return objects.IsUnlisted(Kind::kServiceAccount) &&
         objects.Count(Kind::kStorageClass) +
                 objects.Count(Kind::kPersistentVolume) ==
             0;
}

absl::Status CreateClaim(Index& index, k8s::PersistentVolumeClaim claim,
                         Caveats& caveats) {
  const ObjectStore& objects = index.objects();
  if (!claim.spec().has_storageclassname() &&
      FindAnnotation(claim.metadata(), kStorageClassAnnotation).empty()) {
    if (const StorageClass* fallback = DefaultStorageClass(objects)) {
      claim.mutable_spec()->set_storageclassname(fallback->name);
      caveats.Note(absl::StrCat("New claims get the default StorageClass ",
                                fallback->name, "."));
    }
  }
  claim.clear_status();
  Claim created =
      static_cast<const Claim&>(*ToObject(Kind::kPersistentVolumeClaim, claim));
  created.bound = false;
  absl::Status refusal = CheckLimitRanges(objects, created);
  if (refusal.ok()) refusal = ChargeQuotas(index, created);
  RETURN_IF_ERROR(At("the claim " + created.name + " is refused", refusal));
  PutClaim(index, created);
  return absl::OkStatus();
}

void PutClaim(Index& index, const Claim& claim) {
  const ObjectStore& objects = index.objects();
  std::vector<ObjectPtr> changed;
  if (!WaitsForConsumer(objects, claim)) {
    std::vector<const Volume*> volumes = VolumesFor(objects, claim);
    std::erase_if(volumes, [&](const Volume* volume) {
      return !claim.volume.empty() && volume->name != claim.volume;
    });
    const StorageClass* storage_class = ClassOf(objects, claim);
    if (!volumes.empty()) {
      BindClaim(claim, *volumes.front(), changed);
    } else if (claim.volume.empty() && storage_class &&
               storage_class->provisions()) {
      Volume volume =
          NewVolume(claim, *storage_class, storage_class->allowed_topologies);
      volume.guessed = true;
      BindClaim(claim, std::move(volume), changed);
    }
  }
  if (changed.empty()) changed.push_back(std::make_shared<Claim>(claim));
  for (ObjectPtr& object : changed) index.Upsert(std::move(object));
}

}  // namespace lodestone
