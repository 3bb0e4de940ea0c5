#include "kube/convert_devices.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"

namespace lodestone {
namespace {

// No allocation holds more, so a larger count changes no verdict.
constexpr int64_t kMaxCount = 1 << 20;

template <typename Message>
NodeAffinity NodesOf(const Message& message) {
  return message.has_nodeselector()
             ? NodeAffinity::Of(ToNodeTerms(message.nodeselector()))
             : NodeAffinity();
}

std::vector<Symbol> SymbolsOf(
    const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<Symbol> symbols;
  for (const std::string& text : texts) symbols.emplace_back(text);
  return symbols;
}

// Protobuf's maps have no fixed order.
template <typename Value>
std::map<std::string, const Value*> InKeyOrder(
    const google::protobuf::Map<std::string, Value>& map) {
  std::map<std::string, const Value*> sorted;
  for (const auto& [key, value] : map) sorted[key] = &value;
  return sorted;
}

Nanos NanosOf(const k8s::Quantity& quantity) {
  return ParseQuantity(quantity.string()).value_or(0);
}
Nanos NanosOf(const k8s::Counter& counter) { return NanosOf(counter.value()); }

template <typename Value>
NamedAmounts AmountsOf(const google::protobuf::Map<std::string, Value>& map) {
  NamedAmounts amounts;
  for (const auto& [name, value] : InKeyOrder(map))
    amounts.emplace_back(Symbol(name), NanosOf(*value));
  return amounts;
}

std::vector<Symbol> ExpressionsOf(
    const google::protobuf::RepeatedPtrField<k8s::DeviceSelector>& selectors) {
  std::vector<Symbol> expressions;
  for (const k8s::DeviceSelector& each : selectors)
    expressions.emplace_back(each.cel().expression());
  return expressions;
}

DeviceConfig ConfigOf(const k8s::DeviceConfiguration& from,
                      std::vector<Symbol> requests) {
  return {std::move(requests), Symbol(from.opaque().driver()),
          from.opaque().parameters().raw()};
}

template <typename Message>
DeviceNeeds::Option OptionOf(const Message& from, const std::string& name) {
  DeviceNeeds::Option option{
      .name = Symbol(name),
      .device_class = Symbol(from.deviceclassname()),
      .selectors = ExpressionsOf(from.selectors()),
      .count = std::clamp<int64_t>(from.count(), 1, kMaxCount),
      .capacity = AmountsOf(from.capacity().requests())};
  if (from.allocationmode() == "All") option.count.reset();
  for (const k8s::Toleration& toleration : from.tolerations())
    option.tolerations.push_back(ToToleration(toleration));
  return option;
}

DeviceNeeds NeedsOf(const k8s::DeviceClaim& from) {
  DeviceNeeds needs;
  for (const k8s::DeviceRequest& request : from.requests()) {
    auto& options =
        needs.requests
            .emplace_back(DeviceNeeds::Request{Symbol(request.name())})
            .options;
    if (request.has_exactly())
      options.emplace_back(OptionOf(request.exactly(), request.name()))
          .admin_access = request.exactly().adminaccess();
    for (const k8s::DeviceSubRequest& each : request.firstavailable())
      options.push_back(
          OptionOf(each, request.name().empty()
                             ? ""
                             : absl::StrCat(request.name(), "/", each.name())));
    // It is in the form of an older API version, so nothing is known of it.
    if (options.empty()) options.push_back({.admin_access = true});
  }
  for (const k8s::DeviceConstraint& each : from.constraints())
    needs.constraints.push_back(
        {SymbolsOf(each.requests()),
         QualifiedName::Of(each.has_distinctattribute()
                               ? each.distinctattribute()
                               : each.matchattribute(),
                           Symbol()),
         each.has_distinctattribute()});
  for (const k8s::DeviceClaimConfiguration& each : from.config())
    needs.config.push_back(
        ConfigOf(each.deviceconfiguration(), SymbolsOf(each.requests())));
  return needs;
}

using Readiness = ResourceClaim::Allocation::Readiness;

Readiness ReadinessOf(const k8s::DeviceRequestAllocationResult& result,
                      const k8s::ResourceClaimStatus& status) {
  const auto is_true = [&](const std::string& type) {
    return std::ranges::any_of(
        status.devices(), [&](const k8s::AllocatedDeviceStatus& each) {
          return each.driver() == result.driver() &&
                 each.pool() == result.pool() &&
                 each.device() == result.device() &&
                 std::ranges::any_of(
                     each.conditions(),
                     [&](const k8s::DeviceCondition& condition) {
                       return condition.type() == type &&
                              condition.status() == "True";
                     });
        });
  };
  if (std::ranges::any_of(result.bindingfailureconditions(), is_true))
    return Readiness::kFailed;
  return std::ranges::all_of(result.bindingconditions(), is_true)
             ? Readiness::kReady
             : Readiness::kWaiting;
}

DeviceTraits::Attribute AttributeOf(const QualifiedName& name,
                                    const k8s::DeviceAttribute& from) {
  using Type = DeviceTraits::Attribute::Type;
  if (from.has_int_())
    return {name, Type::kInt, Symbol(absl::StrCat(from.int_()))};
  if (from.has_bool_())
    return {name, Type::kBool, Symbol(from.bool_() ? "true" : "")};
  if (from.has_string()) return {name, Type::kString, Symbol(from.string())};
  return {name, from.has_version() ? Type::kVersion : Type::kOther,
          Symbol(from.version())};
}

DeviceTraits TraitsOf(const k8s::Device& from, const ResourceSlice& slice) {
  DeviceTraits traits{.driver = slice.driver,
                      .shareable = from.allowmultipleallocations(),
                      .is_known = slice.slice_count > 0};
  for (const auto& [name, attribute] : InKeyOrder(from.attributes()))
    traits.attributes.push_back(
        AttributeOf(QualifiedName::Of(name, slice.driver), *attribute));
  for (const auto& [name, given] : InKeyOrder(from.capacity())) {
    DeviceTraits::Capacity& capacity =
        traits.capacity.emplace_back(DeviceTraits::Capacity{
            Symbol(name), QualifiedName::Of(name, slice.driver),
            NanosOf(given->value())});
    const k8s::CapacityRequestPolicy& policy = given->requestpolicy();
    if (policy.has_default_()) capacity.by_default = NanosOf(policy.default_());
    for (const k8s::Quantity& each : policy.validvalues())
      capacity.valid.push_back(NanosOf(each));
    if (policy.validrange().has_min())
      capacity.min = NanosOf(policy.validrange().min());
    if (policy.validrange().has_max())
      capacity.max = NanosOf(policy.validrange().max());
    if (NanosOf(policy.validrange().step()) > 0)
      capacity.step = NanosOf(policy.validrange().step());
  }
  return traits;
}

}  // namespace

void Read(const k8s::DeviceClass& from, DeviceClass& to) {
  to.selectors = ExpressionsOf(from.spec().selectors());
  for (const k8s::DeviceClassConfiguration& each : from.spec().config())
    to.config.push_back(ConfigOf(each.deviceconfiguration(), {}));
  to.extended_resource = Symbol(from.spec().extendedresourcename());
  to.created = from.metadata().creationtimestamp().seconds();
}

void Read(const k8s::ResourceClaim& from, ResourceClaim& to) {
  const k8s::ObjectMeta& metadata = from.metadata();
  to.needs = Interned<DeviceNeeds>::Of(NeedsOf(from.spec().devices()));
  for (const auto& consumer : from.status().reservedfor())
    to.reserved_for.push_back({Symbol(consumer.name()), consumer.uid()});
  to.resource_version = metadata.resourceversion();
  to.terminating = metadata.has_deletiontimestamp();
  to.has_finalizer =
      std::ranges::count(metadata.finalizers(), kDeviceFinalizer) > 0;
  to.is_for_resources =
      FindAnnotation(metadata, kResourcesClaimAnnotation) == "true";
  if (!from.status().has_allocation()) return;
  const k8s::AllocationResult& given = from.status().allocation();
  ResourceClaim::Allocation& allocation = to.allocation.emplace(
      ResourceClaim::Allocation{.nodes = NodesOf(given),
                                .time = given.allocationtimestamp().seconds()});
  for (const auto& result : given.devices().results()) {
    allocation.results.push_back(
        {Symbol(result.request()),
         {Symbol(result.driver()), Symbol(result.pool()),
          Symbol(result.device())},
         result.adminaccess(),
         result.has_shareid()
             ? std::optional(AmountsOf(result.consumedcapacity()))
             : std::nullopt});
    allocation.readiness =
        std::max(allocation.readiness, ReadinessOf(result, from.status()));
  }
}

void Read(const k8s::ResourceSlice& from, ResourceSlice& to) {
  const k8s::ResourceSliceSpec& spec = from.spec();
  to.driver = Symbol(spec.driver());
  to.pool = Symbol(spec.pool().name());
  to.node = Symbol(spec.nodename());
  to.generation = spec.pool().generation();
  to.slice_count = spec.pool().resourceslicecount();
  for (const k8s::CounterSet& each : spec.sharedcounters())
    to.counter_sets.emplace_back(Symbol(each.name()),
                                 AmountsOf(each.counters()));
  const NodeAffinity nodes = NodesOf(spec);
  to.devices.reserve(spec.devices_size());
  for (const k8s::Device& given : spec.devices()) {
    Device& device = to.devices.emplace_back(Device{
        .id = {to.driver, to.pool, Symbol(given.name())},
        .traits = Interned<DeviceTraits>::Of(TraitsOf(given, to)),
        .node = to.node.empty() ? Symbol(given.nodename()) : to.node,
        .nodes = nodes ? nodes : NodesOf(given),
        .taints = ToTaints(given.taints()),
        .binds_to_node = given.bindstonode(),
        .binding_conditions = SymbolsOf(given.bindingconditions()),
        .failure_conditions = SymbolsOf(given.bindingfailureconditions())});
    for (const auto& each : given.consumescounters())
      device.consumes.emplace_back(Symbol(each.counterset()),
                                   AmountsOf(each.counters()));
  }
}

void Read(const k8s::DeviceTaintRule& from, DeviceTaintRule& to) {
  to.taint = ToTaint(from.spec().taint());
  if (const auto& given = from.spec().deviceselector();
      from.spec().has_deviceselector())
    to.selector = {Symbol(given.driver()), Symbol(given.pool()),
                   Symbol(given.device())};
}

void ReadDeviceClaims(const k8s::Pod& from, PodClaims& to) {
  for (const k8s::PodResourceClaim& entry : from.spec().resourceclaims()) {
    DeviceClaimRef ref{Symbol(entry.name()), Symbol(entry.resourceclaimname()),
                       Symbol(entry.resourceclaimtemplatename())};
    const auto& statuses = from.status().resourceclaimstatuses();
    const auto made = std::ranges::find(statuses, entry.name(),
                                        &k8s::PodResourceClaimStatus::name);
    if (made != statuses.end()) {
      // A status that names no claim says that none is needed.
      if (made->resourceclaimname().empty()) continue;
      ref.claim = Symbol(made->resourceclaimname());
    }
    to.devices.push_back(std::move(ref));
  }
}

}  // namespace lodestone
