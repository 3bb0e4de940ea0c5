#ifndef LODESTONE_MODEL_RESOURCES_H_
#define LODESTONE_MODEL_RESOURCES_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/quantity.h"
#include "base/symbol.h"

namespace lodestone {

const Symbol& CpuName();
const Symbol& MemoryName();
const Symbol& EphemeralStorageName();

// An amount of the named resource, as a quantity: "500m", "2Gi".
std::string FormatAmount(const Symbol& name, int64_t amount);

// A quantity in the unit that Resources keeps for `name`.
inline int64_t ToAmount(absl::string_view name, Nanos quantity) {
  return name == "cpu" ? ToMillis(quantity) : ToUnits(quantity);
}

// Amounts of resources: cpu in millicores, the rest in units. Absent is zero.
struct Resources {
  int64_t Get(const Symbol& name) const;
  void Add(const Symbol& name, int64_t amount);
  // Adds `other` times `sign`, which is 1 or -1.
  void Add(const Resources& other, int sign);
  // Each resource whose amount is not zero.
  std::vector<std::pair<Symbol, int64_t>> Items() const;

  bool operator==(const Resources&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Resources& r) {
    return H::combine(std::move(hash), r.cpu, r.memory, r.ephemeral_storage,
                      r.extended);
  }

  int64_t cpu = 0;
  int64_t memory = 0;
  int64_t ephemeral_storage = 0;
  // Everything else, huge pages included. Sorted by name, and never zero.
  std::vector<std::pair<Symbol, int64_t>> extended;
};

// What a pod asks of a node, or what all of a node's pods do.
struct Demand {
  void Add(const Demand& other, int sign) {
    requests.Add(other.requests, sign);
    scored_cpu += sign * other.scored_cpu;
    scored_memory += sign * other.scored_memory;
  }

  bool operator==(const Demand&) const = default;

  // For NodeResourcesFit's score, where a missing request counts as a small
  // one.
  int64_t scored_cpu = 0;
  int64_t scored_memory = 0;
  Resources requests;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_RESOURCES_H_
