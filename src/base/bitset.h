#ifndef LODESTONE_BASE_BITSET_H_
#define LODESTONE_BASE_BITSET_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lodestone {

template <typename Visit>
void ForEachBit(size_t position, uint64_t word, Visit& visit) {
  for (; word != 0; word &= word - 1)
    visit(static_cast<uint32_t>(position * 64 + std::countr_zero(word)));
}

// A set of integers that keeps only its non-zero words, so that a label of one
// node costs the same in any size of cluster. Combine it through a Bitset.
class SparseBitset {
 public:
  void Insert(uint32_t bit) {
    auto word = Seek(bit / 64);
    if (word == words_.end() || word->first != bit / 64) {
      word = words_.emplace(word, bit / 64, 0);
    }
    word->second |= uint64_t{1} << (bit % 64);
  }
  void Erase(uint32_t bit) {
    const auto word = Seek(bit / 64);
    if (word == words_.end() || word->first != bit / 64) return;
    word->second &= ~(uint64_t{1} << (bit % 64));
    if (word->second == 0) words_.erase(word);
  }
  bool empty() const { return words_.empty(); }

  // In rising order.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [position, word] : words_)
      ForEachBit(position, word, visit);
  }

 private:
  friend class Bitset;
  using Words = std::vector<std::pair<uint32_t, uint64_t>>;

  Words::iterator Seek(uint32_t position) {
    return std::ranges::lower_bound(words_, position, {},
                                    &Words::value_type::first);
  }

  // By rising position.
  Words words_;
};

// A set of small integers, which grows as needed.
class Bitset {
 public:
  // Visits members in rising order. Erasing the current one is safe.
  class Iterator {
   public:
    Iterator(const std::vector<uint64_t>& words, size_t position)
        : words_(&words), next_(position) {
      Refill();
    }
    uint32_t operator*() const {
      return (next_ - 1) * 64 + std::countr_zero(bits_);
    }
    Iterator& operator++() {
      bits_ &= bits_ - 1;
      Refill();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    void Refill() {
      while (bits_ == 0 && next_ < words_->size()) bits_ = (*words_)[next_++];
    }

    const std::vector<uint64_t>* words_;
    size_t next_;
    uint64_t bits_ = 0;
  };

  static Bitset Of(uint32_t bit) {
    Bitset set;
    set.Insert(bit);
    return set;
  }

  void Insert(uint32_t bit) {
    Grow(bit / 64 + 1);
    words_[bit / 64] |= uint64_t{1} << (bit % 64);
  }
  void Erase(uint32_t bit) {
    if (bit / 64 < words_.size())
      words_[bit / 64] &= ~(uint64_t{1} << (bit % 64));
  }
  void Set(uint32_t bit, bool member) { member ? Insert(bit) : Erase(bit); }
  bool Contains(uint32_t bit) const {
    return (Word(bit / 64) >> (bit % 64) & 1) != 0;
  }

  bool empty() const { return begin() == end(); }
  bool HasOne() const { return !empty() && ++begin() == end(); }
  size_t size() const {
    size_t count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }
  Iterator begin() const { return {words_, 0}; }
  Iterator end() const { return {words_, words_.size()}; }
  // Quicker than the iterator, but the set must not change meanwhile.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (size_t i = 0; i < words_.size(); ++i) ForEachBit(i, words_[i], visit);
  }

  // Every member is below this.
  size_t limit() const { return words_.size() * 64; }

  bool Intersects(const SparseBitset& other) const {
    return std::ranges::any_of(other.words_, [&](const auto& word) {
      return (Word(word.first) & word.second) != 0;
    });
  }

  std::vector<uint32_t> ToVector() const {
    std::vector<uint32_t> members;
    members.reserve(size());
    for (const uint32_t bit : *this) members.push_back(bit);
    return members;
  }

  Bitset& operator|=(const SparseBitset& other) {
    if (!other.empty()) Grow(other.words_.back().first + 1);
    for (const auto& [position, word] : other.words_) words_[position] |= word;
    return *this;
  }
  Bitset& operator|=(const Bitset& other) {
    Grow(other.words_.size());
    for (size_t i = 0; i < other.words_.size(); ++i)
      words_[i] |= other.words_[i];
    return *this;
  }
  Bitset& operator&=(const Bitset& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.Word(i);
    return *this;
  }
  Bitset& operator-=(const Bitset& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.Word(i);
    return *this;
  }
  Bitset& operator-=(const SparseBitset& other) {
    for (const auto& [position, word] : other.words_) {
      if (position < words_.size()) words_[position] &= ~word;
    }
    return *this;
  }
  bool operator==(const Bitset& other) const {
    for (size_t i = 0; i < std::max(words_.size(), other.words_.size()); ++i) {
      if (Word(i) != other.Word(i)) return false;
    }
    return true;
  }
  friend Bitset operator&(Bitset a, const Bitset& b) {
    return std::move(a &= b);
  }
  friend Bitset operator-(Bitset a, const Bitset& b) {
    return std::move(a -= b);
  }

 private:
  uint64_t Word(size_t position) const {
    return position < words_.size() ? words_[position] : 0;
  }
  void Grow(size_t words) {
    if (words > words_.size()) words_.resize(words);
  }

  std::vector<uint64_t> words_;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_BITSET_H_
