#include "workloads/limit_range.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/interned.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "k8s/admission.pb.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "model/pod.h"
#include "model/resources.h"
#include "model/storage.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

using LimitRange = Stored<k8s::LimitRange>;
// By name, so that messages come in a fixed order.
using Amounts = std::map<std::string, int64_t>;

Amounts ToAmounts(const QuantityMap& quantities) {
  Amounts amounts;
  for (const auto& [name, quantity] : quantities)
    amounts[name] =
        ToAmount(name, ParseQuantity(quantity.string()).value_or(0));
  return amounts;
}

Amounts ToAmounts(const Resources& resources) {
  Amounts amounts;
  for (const auto& [name, amount] : resources.Items())
    amounts[name.str()] = amount;
  return amounts;
}

// Stops at the first error, and says whose it is.
absl::Status ForEachItem(const ObjectStore& objects, const Symbol& ns,
                         absl::string_view type,
                         absl::FunctionRef<absl::Status(
                             const LimitRange&, const k8s::LimitRangeItem&)>
                             visit) {
  for (const auto* range : objects.InGroup<LimitRange>(Kind::kLimitRange, ns)) {
    for (const k8s::LimitRangeItem& item : range->message.spec().limits()) {
      if (item.type() == type)
        RETURN_IF_ERROR(
            At("the LimitRange " + range->name, visit(*range, item), " "));
    }
  }
  return absl::OkStatus();
}

// `subject` is such as "the container web".
absl::Status CheckBounds(const k8s::LimitRangeItem& item,
                         absl::string_view subject, const Amounts& requests,
                         const Amounts& limits) {
  const auto get = [](const Amounts& amounts, const std::string& name,
                      int64_t otherwise) {
    return amounts.contains(name) ? amounts.at(name) : otherwise;
  };
  for (const auto& [name, least] : ToAmounts(item.min())) {
    if (get(requests, name, -1) < least || get(limits, name, least) < least)
      return Invalid("needs ", subject, " to request at least ",
                     FormatAmount(Symbol(name), least), " of ", name);
  }
  for (const auto& [name, most] : ToAmounts(item.max())) {
    if (get(limits, name, most + 1) > most || get(requests, name, 0) > most)
      return Invalid("limits ", subject, " to at most ",
                     FormatAmount(Symbol(name), most), " of ", name);
  }
  const std::map<std::string, k8s::Quantity> ratios(
      item.maxlimitrequestratio().begin(), item.maxlimitrequestratio().end());
  for (const auto& [name, ratio] : ratios) {
    const Nanos request = get(requests, name, 0);
    const Nanos limit = get(limits, name, 0);
    if (request == 0 || limit == 0 ||
        limit * 1000 >
            request * ToMillis(ParseQuantity(ratio.string()).value_or(0))) {
      return Invalid("needs ", subject, " to have a ", name,
                     " limit of at most ", ratio.string(),
                     " times its request");
    }
  }
  return absl::OkStatus();
}

// An item's other values stand in for the defaults that it lacks.
absl::Status ApplyItemDefaults(const LimitRange& range,
                               const k8s::LimitRangeItem& item,
                               k8s::Container& container, Caveats& caveats) {
  k8s::ResourceRequirements& resources = *container.mutable_resources();
  const Amounts own = ToAmounts(resources.requests());
  for (const QuantityMap* from : {&item.default_(), &item.max()})
    resources.mutable_limits()->insert(from->begin(), from->end());
  for (const QuantityMap* from :
       {&item.defaultrequest(), &item.default_(), &item.max(), &item.min()})
    resources.mutable_requests()->insert(from->begin(), from->end());
  const Amounts limits = ToAmounts(resources.limits());
  std::vector<std::string> added;
  for (const auto& [name, request] : ToAmounts(resources.requests())) {
    const Symbol resource(name);
    if (!own.contains(name))
      added.push_back(absl::StrCat(name, " ", FormatAmount(resource, request)));
    if (limits.contains(name) && request > limits.at(name)) {
      return Invalid("gives the container ", container.name(), " a ", name,
                     " limit of ", FormatAmount(resource, limits.at(name)),
                     ", below its request of ",
                     FormatAmount(resource, request));
    }
  }
  if (!added.empty())
    caveats.Note(absl::StrCat("The LimitRange ", range.name,
                              " makes the container ", container.name(),
                              " request ", absl::StrJoin(added, " and "), "."));
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyLimitRanges(const ObjectStore& objects, k8s::Pod& pod,
                              Caveats& caveats) {
  caveats.Lacks(objects, Kind::kLimitRange);
  const Symbol ns(pod.metadata().namespace_());
  for (auto* list : {pod.mutable_spec()->mutable_initcontainers(),
                     pod.mutable_spec()->mutable_containers()}) {
    for (k8s::Container& container : *list) {
      RETURN_IF_ERROR(ForEachItem(
          objects, ns, "Container",
          [&](const LimitRange& range, const k8s::LimitRangeItem& item) {
            return ApplyItemDefaults(range, item, container, caveats);
          }));
      RETURN_IF_ERROR(ForEachItem(
          objects, ns, "Container",
          [&](const LimitRange&, const k8s::LimitRangeItem& item) {
            return CheckBounds(item, "the container " + container.name(),
                               ToAmounts(container.resources().requests()),
                               ToAmounts(container.resources().limits()));
          }));
    }
  }
  return ForEachItem(objects, ns, "Pod",
                     [&](const LimitRange&, const k8s::LimitRangeItem& item) {
                       k8s::Pod bare = pod;
                       bare.mutable_spec()->clear_overhead();
                       const Interned<PodSpec> spec = ToPod(bare)->spec;
                       return CheckBounds(item, "the pod",
                                          ToAmounts(spec->demand.requests),
                                          ToAmounts(spec->details.limits));
                     });
}

absl::Status CheckLimitRanges(const ObjectStore& objects, const Claim& claim) {
  const Amounts size = {{"storage", claim.shape.bytes}};
  return ForEachItem(objects, claim.ns, "PersistentVolumeClaim",
                     [&](const LimitRange&, const k8s::LimitRangeItem& item) {
                       return CheckBounds(item, "a claim", size, size);
                     });
}

int64_t SmallestRequest(const ObjectStore& objects, const Symbol& ns,
                        const Symbol& resource) {
  int64_t smallest = 1;
  ForEachItem(objects, ns, "Container",
              [&](const LimitRange&, const k8s::LimitRangeItem& item) {
                smallest =
                    std::max(smallest, ToAmounts(item.min())[resource.str()]);
                if (item.maxlimitrequestratio().contains(resource.str()))
                  smallest = kMaxAmount;
                return absl::OkStatus();
              })
      .IgnoreError();
  return smallest;
}

}  // namespace lodestone
