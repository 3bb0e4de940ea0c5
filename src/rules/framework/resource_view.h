#ifndef LODESTONE_RULES_FRAMEWORK_RESOURCE_VIEW_H_
#define LODESTONE_RULES_FRAMEWORK_RESOURCE_VIEW_H_

#include <cstdint>

#include "base/symbol.h"
#include "model/resources.h"

namespace lodestone {

// Reads one resource out of many Resources, having looked at its name once.
class ResourceView {
 public:
  // `name` must outlive this.
  explicit ResourceView(const Symbol& name)
      : name_(&name),
        field_(name == CpuName()                ? &Resources::cpu
               : name == MemoryName()           ? &Resources::memory
               : name == EphemeralStorageName() ? &Resources::ephemeral_storage
                                                : nullptr) {}

  bool extended() const { return field_ == nullptr; }
  int64_t Of(const Resources& resources) const {
    return field_ ? resources.*field_ : resources.Get(*name_);
  }
  // With the stand-ins for missing cpu and memory requests.
  int64_t ScoredOf(const Demand& demand) const {
    if (field_ == &Resources::cpu) return demand.scored_cpu;
    return field_ == &Resources::memory ? demand.scored_memory
                                        : Of(demand.requests);
  }

 private:
  const Symbol* name_;
  int64_t Resources::*field_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_RESOURCE_VIEW_H_
