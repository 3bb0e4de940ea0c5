#ifndef LODESTONE_BASE_SYMBOL_H_
#define LODESTONE_BASE_SYMBOL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/interned.h"

namespace lodestone {

// A hash that ignores ASCII letter case and is the same in every process.
uint64_t FoldedHash(absl::string_view text);

// Combines two hashes. The order matters.
constexpr uint64_t MixHashes(uint64_t a, uint64_t b) {
  const uint64_t mixed = (a ^ (a >> 31)) * 0x9e3779b97f4a7c15 + b;
  return (mixed ^ (mixed >> 29)) * 0xbf58476d1ce4e5b9;
}

// An interned string: comparing two is comparing two pointers. Thread-safe.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(absl::string_view text);

  bool empty() const { return !text_; }
  absl::string_view view() const {
    return text_ ? absl::string_view(text_->text) : absl::string_view("");
  }
  std::string str() const { return std::string(view()); }
  // Equals FoldedHash(view()).
  uint64_t folded_hash() const { return text_ ? text_->folded_hash : 0; }

  // How many distinct symbols are alive.
  static size_t PoolSize();

  bool operator==(const Symbol&) const = default;
  bool operator==(absl::string_view text) const { return view() == text; }
  bool operator<(const Symbol& other) const { return view() < other.view(); }
  template <typename H>
  friend H AbslHashValue(H hash, const Symbol& symbol) {
    return H::combine(std::move(hash), symbol.text_);
  }

 private:
  struct Text {
    explicit Text(absl::string_view from)
        : text(from), folded_hash(FoldedHash(from)) {}
    bool operator==(absl::string_view other) const { return text == other; }

    std::string text;
    uint64_t folded_hash;
  };

  Interned<Text> text_;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_SYMBOL_H_
