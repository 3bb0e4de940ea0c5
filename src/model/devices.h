// The objects of Dynamic Resource Allocation.

#ifndef LODESTONE_MODEL_DEVICES_H_
#define LODESTONE_MODEL_DEVICES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/quantity.h"
#include "base/symbol.h"
#include "model/object.h"
#include "model/selector.h"
#include "model/storage.h"
#include "model/taint.h"

namespace lodestone {

// The finalizer that keeps an allocated claim.
inline constexpr absl::string_view kDeviceFinalizer =
    "resource.kubernetes.io/delete-protection";
inline constexpr absl::string_view kResourcesClaimAnnotation =
    "resource.kubernetes.io/extended-resource-claim";
// With a class's name after it, an extended resource that the class backs.
inline constexpr absl::string_view kDeviceClassPrefix =
    "deviceclass.resource.kubernetes.io/";

// Amounts by name, in the order of the names.
using NamedAmounts = std::vector<std::pair<Symbol, Nanos>>;

// What a driver is told about the devices of some requests.
struct DeviceConfig {
  bool operator==(const DeviceConfig&) const = default;

  // Empty for all.
  std::vector<Symbol> requests;
  Symbol driver;
  // In JSON.
  std::string parameters;
};

struct DeviceClass : Object {
  // In CEL.
  std::vector<Symbol> selectors;
  std::vector<DeviceConfig> config;
  // A plain request for this resource may be met by a device of the class.
  Symbol extended_resource;
  // Unix seconds.
  int64_t created = 0;
};

struct DeviceId {
  std::string ToString() const { return pool.str() + "/" + name.str(); }

  bool operator==(const DeviceId&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceId& id) {
    return H::combine(std::move(hash), id.driver, id.pool, id.name);
  }

  Symbol driver;
  Symbol pool;
  Symbol name;
};

// The name of an attribute or a capacity.
struct QualifiedName {
  // One that has no domain belongs to `driver`.
  static QualifiedName Of(absl::string_view written, const Symbol& driver) {
    const size_t slash = written.find('/');
    return {slash == absl::string_view::npos ? driver
                                             : Symbol(written.substr(0, slash)),
            Symbol(written.substr(slash + 1))};
  }

  bool operator==(const QualifiedName&) const = default;

  Symbol domain;
  Symbol name;
};

// All that selectors and constraints read. Devices that are alike share it.
struct DeviceTraits {
  struct Attribute {
    // kOther is of a newer Kubernetes.
    enum class Type : uint8_t { kInt, kBool, kString, kVersion, kOther };

    bool operator==(const Attribute&) const = default;

    QualifiedName name;
    Type type = Type::kOther;
    // Empty for false.
    Symbol text;
  };
  struct Capacity {
    bool operator==(const Capacity&) const = default;

    Symbol written;
    QualifiedName name;
    Nanos value;
    // The rest is the policy for requests of a shareable device.
    std::optional<Nanos> by_default;
    std::vector<Nanos> valid;
    std::optional<Nanos> min;
    std::optional<Nanos> max;
    std::optional<Nanos> step;
  };

  bool operator==(const DeviceTraits&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceTraits& traits) {
    for (const Attribute& each : traits.attributes)
      hash = H::combine(std::move(hash), each.text);
    for (const Capacity& each : traits.capacity)
      hash = H::combine(std::move(hash), each.value);
    return H::combine(std::move(hash), traits.driver);
  }

  Symbol driver;
  std::vector<Attribute> attributes;
  std::vector<Capacity> capacity;
  // Whether several claims can have it.
  bool shareable = false;
  // An old snapshot has none of the above.
  bool is_known = true;
};

struct Device {
  DeviceId id;
  // Never null.
  Interned<DeviceTraits> traits;
  // If it is empty, `nodes` can reach the device.
  Symbol node;
  NodeAffinity nodes;
  TaintSet taints;
  // By the name of a set of counters.
  std::vector<std::pair<Symbol, NamedAmounts>> consumes;
  bool binds_to_node = false;
  std::vector<Symbol> binding_conditions;
  std::vector<Symbol> failure_conditions;
};

struct ResourceSlice : Object {
  Symbol driver;
  Symbol pool;
  // Empty unless only this node reaches the slice.
  Symbol node;
  int64_t generation = 0;
  // Of its pool. Zero in an old snapshot.
  int64_t slice_count = 0;
  std::vector<Device> devices;
  std::vector<std::pair<Symbol, NamedAmounts>> counter_sets;
};

struct DeviceTaintRule : Object {
  bool Selects(const DeviceId& device) const {
    return selector &&
           (selector->driver.empty() || selector->driver == device.driver) &&
           (selector->pool.empty() || selector->pool == device.pool) &&
           (selector->name.empty() || selector->name == device.name);
  }

  // An empty part matches any device. Nothing matches none.
  std::optional<DeviceId> selector;
  Taint taint;
};

// What a claim asks for. The claims of one template share it.
struct DeviceNeeds {
  // A request, or one of its subrequests.
  struct Option {
    bool operator==(const Option&) const = default;

    // "request" or "request/subrequest". An old snapshot has neither this nor
    // the selectors.
    Symbol name;
    Symbol device_class;
    std::vector<Symbol> selectors;
    // Nothing for all the devices that match.
    std::optional<int64_t> count = 1;
    bool admin_access = false;
    std::vector<Toleration> tolerations;
    NamedAmounts capacity;
  };
  struct Request {
    bool operator==(const Request&) const = default;

    Symbol name;
    // The first that can be met is taken.
    std::vector<Option> options;
  };
  struct Constraint {
    bool operator==(const Constraint&) const = default;

    // Empty for all.
    std::vector<Symbol> requests;
    QualifiedName attribute;
    // Otherwise the values must be the same.
    bool is_distinct = false;
  };

  bool operator==(const DeviceNeeds&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceNeeds& needs) {
    for (const Request& request : needs.requests) {
      for (const Option& option : request.options)
        hash = H::combine(std::move(hash), option.device_class,
                          option.selectors, option.count);
    }
    return hash;
  }

  std::vector<Request> requests;
  std::vector<Constraint> constraints;
  std::vector<DeviceConfig> config;
};

struct ResourceClaim : Object {
  struct Result {
    // The name of an option.
    Symbol request;
    DeviceId device;
    bool admin_access = false;
    // Of a shareable device, by the capacities' written names.
    std::optional<NamedAmounts> share;
  };
  struct Allocation {
    // What the drivers say of the devices' binding conditions.
    enum class Readiness : uint8_t { kReady, kWaiting, kFailed };

    NodeAffinity nodes;
    std::vector<Result> results;
    Readiness readiness = Readiness::kReady;
    // Unix seconds; zero if unknown.
    int64_t time = 0;
    // Made by a simulation, with selectors that could not be judged.
    bool guessed = false;
  };
  struct Consumer {
    Symbol name;
    std::string uid;
  };
  // A write of Lodestone's own that the watch has yet to show.
  enum class Write : uint8_t { kNone, kAllocation, kDeallocation };

  // Never null.
  Interned<DeviceNeeds> needs;
  std::optional<Allocation> allocation;
  std::vector<Consumer> reserved_for;
  std::string resource_version;
  bool terminating = false;
  bool has_finalizer = false;
  // It stands for a pod's extended resources.
  bool is_for_resources = false;
  Write pending_write = Write::kNone;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_DEVICES_H_
