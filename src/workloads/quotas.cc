#include "workloads/quotas.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "k8s/admission.pb.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/resources.h"
#include "model/storage.h"

namespace lodestone {
namespace {

using Quota = Stored<k8s::ResourceQuota>;
using Usage = std::map<std::string, int64_t>;

// The kinds whose objects a simulation creates.
constexpr std::array kCounted = {Kind::kPod,
                                 Kind::kPersistentVolumeClaim,
                                 Kind::kReplicationController,
                                 Kind::kReplicaSet,
                                 Kind::kStatefulSet,
                                 Kind::kDeployment,
                                 Kind::kDaemonSet,
                                 Kind::kJob};

// "cpu" for "limits.cpu".
absl::string_view ResourceOf(absl::string_view key) {
  return absl::StripPrefix(absl::StripPrefix(key, "requests."), "limits.");
}

Usage ToUsage(const QuantityMap& quantities) {
  Usage usage;
  for (const auto& [key, quantity] : quantities)
    usage[key] =
        ToAmount(ResourceOf(key), ParseQuantity(quantity.string()).value_or(0));
  return usage;
}

// Under every name that a quota may have for it.
Usage UsageOf(const Object& object) {
  const KindInfo& info = InfoOf(object.kind);
  const size_t slash = info.api_version.find('/');
  const std::string group =
      slash == absl::string_view::npos
          ? ""
          : absl::StrCat(".", info.api_version.substr(0, slash));
  Usage usage = {{absl::StrCat("count/", info.resource, group), 1},
                 {std::string(info.resource), 1}};
  if (object.kind == Kind::kPod) {
    const PodSpec& spec = *static_cast<const Pod&>(object).spec;
    for (const auto& [name, amount] : spec.demand.requests.Items()) {
      usage["requests." + name.str()] = amount;
      if (!absl::StrContains(name.view(), '/')) usage[name.str()] = amount;
    }
    // Only these can be overcommitted, so only their limits are charged.
    for (const auto& [name, amount] : spec.details.limits.Items()) {
      if (name == "cpu" || name == "memory" || name == "ephemeral-storage")
        usage["limits." + name.str()] = amount;
    }
  } else if (object.kind == Kind::kPersistentVolumeClaim) {
    const VolumeShape& shape = static_cast<const Claim&>(object).shape;
    const std::string of_class =
        shape.storage_class.str() + ".storageclass.storage.k8s.io/";
    usage["requests.storage"] = usage[of_class + "requests.storage"] =
        shape.bytes;
    usage[of_class + "persistentvolumeclaims"] = 1;
  }
  return usage;
}

bool IsBestEffort(const PodSpec& spec) {
  return std::ranges::all_of(std::array{CpuName(), MemoryName()},
                             [&](const Symbol& name) {
                               return spec.demand.requests.Get(name) ==
                                          spec.details.overhead.Get(name) &&
                                      spec.details.limits.Get(name) == 0;
                             });
}

bool InScope(const k8s::ScopedResourceSelectorRequirement& scope,
             const Object& object) {
  const auto accepts = [&](const Symbol& value) {
    const std::string& op = scope.operator_();
    const bool listed =
        op == "In" || op == "NotIn"
            ? std::ranges::count(scope.values(), value.str()) > 0
            : !value.empty();
    return listed != (op == "NotIn" || op == "DoesNotExist");
  };
  const std::string& name = scope.scopename();
  if (object.kind == Kind::kPersistentVolumeClaim)
    return name == "VolumeAttributesClass" &&
           accepts(static_cast<const Claim&>(object).shape.attributes_class);
  if (object.kind != Kind::kPod) return false;
  const PodSpec& spec = *static_cast<const Pod&>(object).spec;
  if (name == "Terminating" || name == "NotTerminating")
    return spec.details.has_deadline == (name == "Terminating");
  if (name == "BestEffort" || name == "NotBestEffort")
    return IsBestEffort(spec) == (name == "BestEffort");
  if (name == "CrossNamespacePodAffinity")
    return spec.details.crosses_namespaces;
  return name == "PriorityClass" && accepts(spec.details.priority_class);
}

bool Covers(const k8s::ResourceQuotaSpec& quota, const Object& object) {
  k8s::ScopeSelector scopes = quota.scopeselector();
  for (const std::string& name : quota.scopes())
    scopes.add_matchexpressions()->set_scopename(name);
  return std::ranges::all_of(scopes.matchexpressions(), [&](const auto& scope) {
    return InScope(scope, object);
  });
}

std::vector<const Quota*> Covering(const ObjectStore& objects,
                                   const Object& object) {
  auto quotas = objects.InGroup<Quota>(Kind::kResourceQuota, object.ns);
  std::erase_if(quotas, [&](const Quota* quota) {
    return !Covers(quota->message.spec(), object);
  });
  return quotas;
}

// A copy of `quota` whose status says `used`.
ObjectPtr WithUsage(const Quota& quota, Usage used) {
  auto copy = std::make_shared<Quota>(quota);
  for (const auto& [key, hard] : quota.message.spec().hard()) {
    (*copy->message.mutable_status()->mutable_used())[key].set_string(
        absl::StrCat(std::max<int64_t>(used[key], 0),
                     ResourceOf(key) == "cpu" ? "m" : ""));
  }
  return copy;
}

// `sign` is 1 or -1.
void AddUsage(const Object& object, int sign, Usage& used) {
  for (const auto& [key, amount] : UsageOf(object)) used[key] += sign * amount;
}

void AddToQuotas(Index& index, const Object& object, int sign) {
  for (const Quota* quota : Covering(index.objects(), object)) {
    Usage used = ToUsage(quota->message.status().used());
    AddUsage(object, sign, used);
    index.Upsert(WithUsage(*quota, std::move(used)));
  }
}

}  // namespace

void CountQuotas(Index& index) {
  const ObjectStore& objects = index.objects();
  std::vector<ObjectPtr> counted;
  objects.ForEach(Kind::kResourceQuota, [&](const ObjectPtr& stored) {
    const auto& quota = static_cast<const Quota&>(*stored);
    Usage used = ToUsage(quota.message.status().used());
    if (std::ranges::all_of(quota.message.spec().hard(), [&](const auto& hard) {
          return used.contains(hard.first);
        }))
      return;
    Usage found;
    for (const Kind kind : kCounted) {
      objects.ForEach(kind, [&](const ObjectPtr& object) {
        if (object->ns == quota.ns && Covers(quota.message.spec(), *object))
          AddUsage(*object, 1, found);
      });
    }
    used.merge(found);
    counted.push_back(WithUsage(quota, std::move(used)));
  });
  for (ObjectPtr& quota : counted) index.Upsert(std::move(quota));
}

absl::Status CheckSpecified(const ObjectStore& objects,
                            const k8s::Pod& message) {
  const k8s::PodSpec& spec = message.spec();
  if (!spec.resources().requests().empty() ||
      !spec.resources().limits().empty())
    return absl::OkStatus();
  for (const Quota* quota : Covering(objects, *ToPod(message))) {
    for (const auto* list : {&spec.containers(), &spec.initcontainers()}) {
      for (const k8s::Container& container : *list) {
        std::vector<std::string> missing;
        for (const auto& [key, hard] : ToUsage(quota->message.spec().hard())) {
          const std::string name(ResourceOf(key));
          const QuantityMap& given = absl::StartsWith(key, "limits.")
                                         ? container.resources().limits()
                                         : container.resources().requests();
          if ((name == "cpu" || name == "memory") && !given.contains(name))
            missing.push_back(key);
        }
        if (!missing.empty())
          return Invalid("the ResourceQuota ", quota->name,
                         " needs the container ", container.name(),
                         " to specify ", absl::StrJoin(missing, " and "));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckQuotas(const ObjectStore& objects, const Object& object,
                         const Object* leaving) {
  for (const Quota* quota : Covering(objects, object)) {
    const Usage usage = UsageOf(object);
    Usage before = ToUsage(quota->message.status().used());
    if (leaving && Covers(quota->message.spec(), *leaving))
      AddUsage(*leaving, -1, before);
    std::vector<std::string> exceeded;
    for (const auto& [key, hard] : ToUsage(quota->message.spec().hard())) {
      const int64_t used = std::max<int64_t>(before[key], 0);
      const auto wanted = usage.find(key);
      if (wanted == usage.end() || used + wanted->second <= hard) continue;
      const Symbol unit(ResourceOf(key));
      exceeded.push_back(absl::StrCat(
          FormatAmount(unit, std::max<int64_t>(hard - used, 0)), " of ",
          FormatAmount(unit, hard), " ", key, " left, and this takes ",
          FormatAmount(unit, wanted->second)));
    }
    if (!exceeded.empty())
      return Invalid("the ResourceQuota ", quota->name, " has ",
                     absl::StrJoin(exceeded, "; and "));
  }
  return absl::OkStatus();
}

absl::Status ChargeQuotas(Index& index, const Object& object) {
  RETURN_IF_ERROR(CheckQuotas(index.objects(), object));
  AddToQuotas(index, object, 1);
  return absl::OkStatus();
}

void RefundQuotas(Index& index, const Object& object) {
  AddToQuotas(index, object, -1);
}

}  // namespace lodestone
