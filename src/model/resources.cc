#include "model/resources.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace lodestone {

const Symbol& CpuName() {
  static const Symbol& name = *new Symbol("cpu");
  return name;
}

const Symbol& MemoryName() {
  static const Symbol& name = *new Symbol("memory");
  return name;
}

const Symbol& EphemeralStorageName() {
  static const Symbol& name = *new Symbol("ephemeral-storage");
  return name;
}

std::string FormatAmount(const Symbol& name, int64_t amount) {
  if (name == CpuName()) {
    return amount % 1000 == 0 ? absl::StrCat(amount / 1000)
                              : absl::StrCat(amount, "m");
  }
  if (amount >= 1 << 30 && amount % (1 << 30) == 0)
    return absl::StrCat(amount >> 30, "Gi");
  if (amount >= 1 << 20 && amount % (1 << 20) == 0)
    return absl::StrCat(amount >> 20, "Mi");
  return absl::StrCat(amount);
}

int64_t Resources::Get(const Symbol& name) const {
  if (name == CpuName()) return cpu;
  if (name == MemoryName()) return memory;
  if (name == EphemeralStorageName()) return ephemeral_storage;
  for (const auto& [extended_name, amount] : extended) {
    if (extended_name == name) return amount;
  }
  return 0;
}

void Resources::Add(const Symbol& name, int64_t amount) {
  if (name == CpuName()) {
    cpu += amount;
  } else if (name == MemoryName()) {
    memory += amount;
  } else if (name == EphemeralStorageName()) {
    ephemeral_storage += amount;
  } else {
    auto it = std::ranges::find_if(
        extended, [&](const auto& entry) { return !(entry.first < name); });
    if (it == extended.end() || it->first != name) {
      it = extended.emplace(it, name, 0);
    }
    it->second += amount;
    if (it->second == 0) extended.erase(it);
  }
}

void Resources::Add(const Resources& other, int sign) {
  cpu += sign * other.cpu;
  memory += sign * other.memory;
  ephemeral_storage += sign * other.ephemeral_storage;
  for (const auto& [name, amount] : other.extended) Add(name, sign * amount);
}

std::vector<std::pair<Symbol, int64_t>> Resources::Items() const {
  std::vector<std::pair<Symbol, int64_t>> items;
  for (const Symbol* name :
       {&CpuName(), &MemoryName(), &EphemeralStorageName()}) {
    if (Get(*name) != 0) items.emplace_back(*name, Get(*name));
  }
  items.insert(items.end(), extended.begin(), extended.end());
  return items;
}

}  // namespace lodestone
