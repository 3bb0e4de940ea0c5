#include "scheduler/device_writes.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "codec/json_writer.h"
#include "glog/logging.h"
#include "rules/framework/device_claims.h"

namespace lodestone {
namespace {

using Option = DeviceNeeds::Option;

void WriteList(absl::string_view key, const std::vector<Symbol>& items,
               JsonWriter& json) {
  if (items.empty()) return;
  json.Key(key).BeginArray();
  for (const Symbol& item : items) json.String(item.view());
  json.EndArray();
}

std::string QuantityOf(Nanos amount) {
  constexpr int64_t kPerUnit = 1'000'000'000;
  return amount % kPerUnit == 0 ? absl::StrFormat("%d", amount / kPerUnit)
                                : absl::StrFormat("%dn", amount);
}

// It has the form of a random UUID, and is unique to one result.
std::string ShareId(const ResourceClaim& claim, size_t result, absl::Time now) {
  const uint64_t a = MixHashes(FoldedHash(claim.FullName()), result);
  const uint64_t b = MixHashes(a, absl::ToUnixNanos(now));
  return absl::StrFormat("%08x-%04x-4%03x-8%03x-%012x", a >> 32,
                         (a >> 16) & 0xffff, a & 0xfff, b >> 52,
                         b & 0xffff'ffff'ffff);
}

void WriteRequirements(absl::string_view key,
                       const std::vector<Requirement>& requirements,
                       JsonWriter& json) {
  // In the order of Requirement::Operator.
  constexpr std::array kOperators = {"In",           "NotIn", "Exists",
                                     "DoesNotExist", "Gt",    "Lt"};
  if (requirements.empty()) return;
  json.Key(key).BeginArray();
  for (const Requirement& each : requirements) {
    json.BeginObject()
        .Member("key", each.key.view())
        .Member("operator", kOperators[static_cast<size_t>(each.op)]);
    WriteList("values", each.values, json);
    json.EndObject();
  }
  json.EndArray();
}

// The request whose option gave the result, and that option.
std::pair<const DeviceNeeds::Request*, const Option*> SourceOf(
    const DeviceNeeds& needs, const ResourceClaim::Result& result) {
  for (const DeviceNeeds::Request& request : needs.requests) {
    for (const Option& option : request.options) {
      if (option.name == result.request) return {&request, &option};
    }
  }
  LOG(FATAL) << "no request is called " << result.request.view();
}

void WriteResult(const ResourceClaim& claim, size_t place, const Device& device,
                 absl::Time now, JsonWriter& json) {
  const ResourceClaim::Result& result = claim.allocation->results[place];
  json.BeginObject()
      .Member("request", result.request.view())
      .Member("driver", device.id.driver.view())
      .Member("pool", device.id.pool.view())
      .Member("device", device.id.name.view());
  if (result.admin_access) json.Key("adminAccess").Bool(true);
  // The controller that evicts for a device's taints reads them here.
  json.Key("tolerations").BeginArray();
  for (const Toleration& each :
       SourceOf(*claim.needs, result).second->tolerations) {
    json.BeginObject()
        .MemberIfSet("key", each.key.view())
        .Member("operator",
                each.op == Toleration::Operator::kExists ? "Exists" : "Equal")
        .MemberIfSet("value", each.value.view())
        .MemberIfSet("effect", each.effect == Effect::kNoExecute ? "NoExecute"
                               : each.effect == Effect::kAny     ? ""
                                                             : "NoSchedule");
    if (each.seconds) json.Key("tolerationSeconds").Int(*each.seconds);
    json.EndObject();
  }
  json.EndArray();
  WriteList("bindingConditions", device.binding_conditions, json);
  WriteList("bindingFailureConditions", device.failure_conditions, json);
  if (result.share) {
    json.Member("shareID", ShareId(claim, place, now))
        .Key("consumedCapacity")
        .BeginObject();
    for (const auto& [name, amount] : *result.share)
      json.Member(name.view(), QuantityOf(amount));
    json.EndObject();
  }
  json.EndObject();
}

// The classes' entries come first, so that the claim's own take precedence.
void WriteConfig(const ObjectStore& objects, const ResourceClaim& claim,
                 JsonWriter& json) {
  const auto write = [&](const char* source, const DeviceConfig& config,
                         const std::vector<Symbol>& requests) {
    json.BeginObject().Member("source", source);
    WriteList("requests", requests, json);
    json.Key("opaque")
        .BeginObject()
        .Member("driver", config.driver.view())
        .Key("parameters")
        .Raw(config.parameters.empty() ? "{}" : config.parameters)
        .EndObject()
        .EndObject();
  };
  std::map<Symbol, std::vector<Symbol>> by_class;
  std::vector<Symbol> chosen;
  for (const ResourceClaim::Result& result : claim.allocation->results) {
    const auto [request, option] = SourceOf(*claim.needs, result);
    if (std::ranges::count(chosen, option->name) > 0) continue;
    chosen.insert(chosen.end(), {request->name, option->name});
    by_class[option->device_class].push_back(option->name);
  }
  json.Key("config").BeginArray();
  for (const auto& [name, requests] : by_class) {
    for (const DeviceConfig& config :
         objects.Find<DeviceClass>(Kind::kDeviceClass, Symbol(), name.view())
             ->config)
      write("FromClass", config, requests);
  }
  for (const DeviceConfig& config : claim.needs->config) {
    if (config.requests.empty() ||
        std::ranges::find_first_of(config.requests, chosen) !=
            config.requests.end())
      write("FromClaim", config, config.requests);
  }
  json.EndArray();
}

// Leaves the metadata open. The patch fails on another claim of that name.
JsonWriter PatchOf(const ResourceClaim& claim) {
  JsonWriter json;
  json.BeginObject()
      .Key("metadata")
      .BeginObject()
      .MemberIfSet("uid", claim.uid);
  return json;
}

// Leaves the status open. The list is merged by UID.
JsonWriter StatusWithConsumer(const ResourceClaim& claim, const Pod& pod,
                              absl::string_view resource_version = "") {
  JsonWriter json = PatchOf(claim);
  json.MemberIfSet("resourceVersion", resource_version)
      .EndObject()
      .Key("status")
      .BeginObject()
      .Key("reservedFor")
      .BeginArray()
      .BeginObject();
  json.Member("resource", "pods")
      .Member("name", pod.name)
      .Member("uid", pod.uid)
      .EndObject()
      .EndArray();
  return json;
}

// With an owner, it stands for that pod's extended resources.
std::string NewClaim(const ResourceClaim& claim, const Pod* owner) {
  JsonWriter json;
  json.BeginObject()
      .Member("apiVersion", InfoOf(claim.kind).api_version)
      .Member("kind", "ResourceClaim");
  json.Key("metadata").BeginObject().Member("name", claim.name);
  if (owner) {
    json.Key("annotations")
        .BeginObject()
        .Member(kResourcesClaimAnnotation, "true")
        .EndObject();
    WriteList("finalizers", {Symbol(kDeviceFinalizer)}, json);
    json.Key("ownerReferences").BeginArray().BeginObject();
    json.Member("apiVersion", "v1")
        .Member("kind", "Pod")
        .Member("name", owner->name)
        .Member("uid", owner->uid);
    json.Key("controller").Bool(true).EndObject().EndArray();
  }
  json.EndObject()
      .Key("spec")
      .BeginObject()
      .Key("devices")
      .BeginObject()
      .Key("requests")
      .BeginArray();
  for (const DeviceNeeds::Request& request : claim.needs->requests) {
    const Option& option = request.options.front();
    json.BeginObject()
        .Member("name", request.name.view())
        .Key("exactly")
        .BeginObject()
        .Member("deviceClassName", option.device_class.view())
        .Key("count")
        .Int(option.count.value_or(1))
        .EndObject()
        .EndObject();
  }
  return json.EndArray().EndObject().EndObject().EndObject().Take();
}

}  // namespace

DeviceClaimWrite Allocating(const Index& index, const ResourceClaim& taken,
                            const Pod& pod, NodeId node, absl::Time now) {
  auto after = std::make_shared<ResourceClaim>(taken);
  after->has_finalizer = true;
  DeviceClaimWrite write{after};
  if (!index.objects().Get(taken.kind, taken.ns, taken.name)) {
    write.create = NewClaim(taken, &pod);
  } else if (!taken.has_finalizer) {
    JsonWriter json = PatchOf(taken);
    WriteList("finalizers", {Symbol(kDeviceFinalizer)}, json);
    write.patch = json.EndObject().EndObject().Take();
  }

  // The API server lets no allocation change, so this fails if there is
  // another.
  const ResourceClaim::Allocation& allocation = taken.allocation.value();
  const std::vector<DeviceTable::Reachable> reachable =
      index.devices().ReachableFrom(node);
  // A finalizer that is there already may be about to be taken off.
  JsonWriter json = StatusWithConsumer(
      taken, pod, taken.has_finalizer ? taken.resource_version : "");
  json.Key("allocation")
      .BeginObject()
      .Key("devices")
      .BeginObject()
      .Key("results")
      .BeginArray();
  for (size_t i = 0; i < allocation.results.size(); ++i) {
    const auto found =
        std::ranges::find(reachable, allocation.results[i].device,
                          [](const auto& each) { return each.device->id; });
    WriteResult(taken, i, *found->device, now, json);
  }
  WriteConfig(index.objects(), taken, json.EndArray());
  json.EndObject().Key("allocationTimestamp").Time(now);
  if (allocation.nodes) {
    json.Key("nodeSelector")
        .BeginObject()
        .Key("nodeSelectorTerms")
        .BeginArray()
        .BeginObject();
    WriteRequirements("matchExpressions",
                      allocation.nodes->front().labels.requirements, json);
    WriteRequirements("matchFields", allocation.nodes->front().names, json);
    json.EndObject().EndArray().EndObject();
  }
  write.status_patch = json.EndObject().EndObject().EndObject().Take();
  return write;
}

DeviceClaimWrite Reserving(const ResourceClaim& claim, const Pod& pod) {
  auto after = std::make_shared<ResourceClaim>(claim);
  after->reserved_for.push_back({Symbol(pod.name), pod.uid});
  return {.after = after,
          .status_patch =
              StatusWithConsumer(claim, pod).EndObject().EndObject().Take(),
          .only_reserves = true};
}

DeviceClaimWrite Deallocating(const ResourceClaim& claim) {
  auto after = std::make_shared<ResourceClaim>(claim);
  after->allocation.reset();
  after->reserved_for.clear();
  JsonWriter json = PatchOf(claim);
  json.Member("resourceVersion", claim.resource_version)
      .EndObject()
      .Key("status")
      .BeginObject();
  for (const char* field : {"allocation", "reservedFor", "devices"})
    json.Key(field).Raw("null");
  return {.after = after, .status_patch = json.EndObject().EndObject().Take()};
}

DeviceClaimWrite CreatingWithoutPod(
    std::shared_ptr<const ResourceClaim> claim) {
  const ResourceClaim::Result& result =
      claim->allocation.value().results.front();
  JsonWriter json;
  json.BeginObject();
  for (const char* key : {"status", "allocation", "devices"})
    json.Key(key).BeginObject();
  WriteResult(*claim, 0, {.id = result.device}, absl::UnixEpoch(),
              json.Key("results").BeginArray());
  json.EndArray().EndObject().EndObject().EndObject().EndObject();
  std::string create = NewClaim(*claim, nullptr);
  return {.after = std::move(claim),
          .create = std::move(create),
          .status_patch = json.Take()};
}

StatusPatch NamingResourcesClaim(const Index& index, const ResourceClaim* claim,
                                 const Pod& pod, NodeId node) {
  if (!claim) return {.resources_claim = {{"", "null"}}};
  JsonWriter json;
  json.BeginObject()
      .Member("resourceClaimName", claim->name)
      .Key("requestMappings")
      .BeginArray();
  for (const ResourceRequest& each :
       ResourceRequestsOn(index.objects(), pod, *index.nodes()[node].node))
    json.BeginObject()
        .Member("containerName", each.container.view())
        .Member("resourceName", each.resource.view())
        .Member("requestName", each.option.name.view())
        .EndObject();
  return {
      .resources_claim = {{claim->name, json.EndArray().EndObject().Take()}}};
}

}  // namespace lodestone
