#ifndef LODESTONE_INDEX_DEVICE_SELECTORS_H_
#define LODESTONE_INDEX_DEVICE_SELECTORS_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "cel/expression.h"
#include "model/devices.h"

namespace lodestone {

// Compiles each selector once, and evaluates it once for each distinct device.
// What it keeps is bounded. Not thread-safe.
class DeviceSelectors {
 public:
  enum class Match : uint8_t { kYes, kNo, kError, kUnknown };

  Match Test(const Symbol& selector, const Interned<DeviceTraits>& device);
  // Why Test() gives kError or kUnknown, as a noun or as CEL's own message.
  std::string Why(const Symbol& selector, const DeviceTraits& device);

 private:
  struct Compiled {
    absl::StatusOr<cel::Expression> expression;
    absl::flat_hash_map<Interned<DeviceTraits>, Match> matches;
  };

  Compiled& Compile(const Symbol& selector);

  absl::node_hash_map<Symbol, Compiled> compiled_;
  size_t matches_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_DEVICE_SELECTORS_H_
