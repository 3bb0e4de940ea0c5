#include "base/symbol.h"

#include "absl/strings/ascii.h"

namespace lodestone {

uint64_t FoldedHash(absl::string_view text) {
  uint64_t hash = 0;
  for (const char c : text) {
    hash = (hash + static_cast<uint8_t>(absl::ascii_tolower(c)) + 1) *
           0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

Symbol::Symbol(absl::string_view text) {
  if (!text.empty()) text_ = Interned<Text>::Of(text);
}

size_t Symbol::PoolSize() { return Interned<Text>::PoolSize(); }

}  // namespace lodestone
