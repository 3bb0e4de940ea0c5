// The objects of Dynamic Resource Allocation, without their CEL selectors.

#ifndef LODESTONE_MODEL_DEVICES_H_
#define LODESTONE_MODEL_DEVICES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/symbol.h"
#include "model/object.h"
#include "model/storage.h"

namespace lodestone {

struct DeviceClass : Object {
  // A plain request for this resource may be met by a device of the class.
  Symbol extended_resource;
};

struct ResourceClaim : Object {
  // One request: any one of its alternatives will do.
  struct Request {
    std::vector<Symbol> classes;
    // The fewest devices that it keeps from other claims.
    int64_t count = 1;
  };
  struct Allocation {
    NodeAffinity nodes;
    // The ids of the devices that no other claim can have.
    std::vector<Symbol> devices;
    // Made by a simulation, which only counts devices.
    bool guessed = false;
  };

  std::vector<Request> requests;
  std::optional<Allocation> allocation;
  // The names of the pods that use it.
  std::vector<Symbol> reserved_for;
  std::string resource_version;
  bool terminating = false;
};

struct ResourceSlice : Object {
  struct Device {
    // "driver/pool/name".
    Symbol id;
    // If it is empty, `nodes` can reach the device.
    Symbol node;
    NodeAffinity nodes;
    // Whether several claims can have it.
    bool shared = false;
  };

  std::vector<Device> devices;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_DEVICES_H_
