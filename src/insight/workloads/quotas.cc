#include "insight/workloads/quotas.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/symbol.h"
#include "k8s/admission.pb.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/resources.h"
#include "model/storage.h"

namespace lodestone {
namespace {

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
    for (const auto& [name, amount] : spec.demand.requests.Items())
      usage[name.str()] = usage["requests." + name.str()] = amount;
    for (const auto& [name, amount] : spec.details.limits.Items())
      usage["limits." + name.str()] = amount;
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

}  // namespace

std::vector<const Quotas::Quota*> Quotas::Covering(const Object& object) const {
  auto quotas = objects_->InGroup<Quota>(Kind::kResourceQuota, object.ns);
  std::erase_if(quotas, [&](const Quota* quota) {
    return !Covers(quota->message.spec(), object);
  });
  return quotas;
}

Quotas::Usage& Quotas::UsedOf(const Quota& quota) {
  const auto [entry, is_new] = used_.try_emplace(&quota);
  Usage& used = entry->second;
  if (!is_new) return used;
  used = ToUsage(quota.message.status().used());
  Usage counted;
  // A quota that comes with the manifests has not been counted yet.
  if (std::ranges::all_of(quota.message.spec().hard(), [&](const auto& hard) {
        return used.contains(hard.first);
      }))
    return used;
  for (const Kind kind : kCounted) {
    objects_->ForEach(kind, [&](const ObjectPtr& object) {
      if (object->ns != quota.ns || !Covers(quota.message.spec(), *object))
        return;
      for (const auto& [key, amount] : UsageOf(*object)) counted[key] += amount;
    });
  }
  used.merge(counted);
  return used;
}

absl::Status Quotas::CheckSpecified(const k8s::Pod& message) const {
  const k8s::PodSpec& spec = message.spec();
  if (!spec.resources().requests().empty() ||
      !spec.resources().limits().empty())
    return absl::OkStatus();
  for (const Quota* quota : Covering(*ToPod(message))) {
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

absl::Status Quotas::Charge(const Object& object) {
  const std::vector<const Quota*> quotas = Covering(object);
  if (quotas.empty()) return absl::OkStatus();
  const Usage usage = UsageOf(object);
  for (const Quota* quota : quotas) {
    std::vector<std::string> exceeded;
    for (const auto& [key, hard] : ToUsage(quota->message.spec().hard())) {
      const int64_t used = UsedOf(*quota)[key];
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
  for (const Quota* quota : quotas) {
    for (const auto& [key, amount] : usage) UsedOf(*quota)[key] += amount;
  }
  return absl::OkStatus();
}

void Quotas::Refund(const Object& object) {
  for (const Quota* quota : Covering(object)) {
    for (const auto& [key, amount] : UsageOf(object))
      UsedOf(*quota)[key] -= amount;
  }
}

}  // namespace lodestone
