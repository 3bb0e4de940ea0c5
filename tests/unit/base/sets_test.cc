// Bitsets and interning.

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/bitset.h"
#include "base/symbol.h"

namespace lodestone {
namespace {

TEST(BitsetTest, AgreesWithAnOrderedSetWhateverTheSizes) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Bitset dense;
    SparseBitset sparse;
    std::set<uint32_t> in_dense;
    std::set<uint32_t> in_sparse;
    const uint32_t dense_range = 1 + random() % 300;
    const uint32_t sparse_range = 1 + random() % 300;
    for (int step = 0; step < 100; ++step) {
      dense.Insert(*in_dense.insert(random() % dense_range).first);
      sparse.Insert(*in_sparse.insert(random() % sparse_range).first);
      const uint32_t gone = random() % 300;
      dense.Erase(gone);
      sparse.Erase(gone);
      in_dense.erase(gone);
      in_sparse.erase(gone);
    }
    Bitset other;
    other |= sparse;
    Bitset either = dense;
    either |= other;
    std::vector<uint32_t> both;
    std::vector<uint32_t> only;
    for (const uint32_t bit : in_dense)
      (in_sparse.contains(bit) ? both : only).push_back(bit);
    in_sparse.merge(in_dense);

    EXPECT_EQ((dense & other).ToVector(), both);
    EXPECT_EQ((dense - other).ToVector(), only);
    EXPECT_EQ(either.ToVector(),
              std::vector(in_sparse.begin(), in_sparse.end()));
    EXPECT_EQ((dense & other).empty(), both.empty());
  }
}

TEST(SymbolTest, EqualTextsShareOneCopyUntilTheLastHandleGoes) {
  const size_t before = Symbol::PoolSize();
  {
    const Symbol first("rack");
    EXPECT_EQ(first, Symbol("rack"));
    EXPECT_NE(first, Symbol("Rack"));
    EXPECT_EQ(first.folded_hash(), Symbol("Rack").folded_hash());
    EXPECT_EQ(Symbol(""), Symbol());
    EXPECT_EQ(Symbol::PoolSize(), before + 1);
  }
  EXPECT_EQ(Symbol::PoolSize(), before);
}

TEST(SymbolConcurrentTest, ThreadsMakeAndDropTheSameSymbols) {
  const size_t before = Symbol::PoolSize();
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 20000; ++i) {
        const std::string text = std::to_string(i % 3);
        const Symbol symbol(text);
        ASSERT_EQ(symbol, Symbol(text));
        ASSERT_EQ(symbol.str(), text);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Symbol::PoolSize(), before);
}

}  // namespace
}  // namespace lodestone
