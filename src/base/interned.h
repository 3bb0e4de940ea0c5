#ifndef LODESTONE_BASE_INTERNED_H_
#define LODESTONE_BASE_INTERNED_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "base/mutex.h"

namespace lodestone {

// A pointer-sized handle to an immutable T. Equal values share one copy, so
// handles compare and hash by address. The copy goes with its last handle:
// churn leaves nothing behind. Thread-safe. The default handle is null.
template <typename T>
class Interned {
 public:
  Interned() = default;

  // `key` is a T, or something that hashes and compares like the T it makes.
  template <typename Key = T>
  static Interned Of(Key&& key) {
    Pool& pool = GetPool();
    const Probe<std::decay_t<Key>> probe{key,
                                         absl::Hash<std::decay_t<Key>>()(key)};
    const MutexLock lock(pool.mutex);
    if (auto it = pool.cells.find(probe); it != pool.cells.end()) {
      (*it)->handles.fetch_add(1, std::memory_order_relaxed);
      return Interned(*it);
    }
    auto* cell = new Cell{T(std::forward<Key>(key)), probe.hash};
    pool.cells.insert(cell);
    return Interned(cell);
  }

  // How many distinct values are alive.
  static size_t PoolSize() {
    Pool& pool = GetPool();
    const MutexLock lock(pool.mutex);
    return pool.cells.size();
  }

  Interned(const Interned& other) : cell_(other.cell_) {
    if (cell_) cell_->handles.fetch_add(1, std::memory_order_relaxed);
  }
  Interned(Interned&& other) noexcept
      : cell_(std::exchange(other.cell_, nullptr)) {}
  Interned& operator=(Interned other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }
  ~Interned() {
    if (cell_) Release(cell_);
  }

  explicit operator bool() const { return cell_ != nullptr; }
  const T& operator*() const { return cell_->value; }
  const T* operator->() const { return &cell_->value; }

  bool operator==(const Interned&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Interned& handle) {
    return H::combine(std::move(hash), handle.cell_);
  }

 private:
  struct Cell {
    const T value;
    const size_t hash;
    std::atomic<uint32_t> handles{1};
  };
  template <typename Key>
  struct Probe {
    const Key& key;
    size_t hash;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const Cell* cell) const { return cell->hash; }
    template <typename Key>
    size_t operator()(const Probe<Key>& probe) const {
      return probe.hash;
    }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Cell* a, const Cell* b) const { return a == b; }
    template <typename Key>
    bool operator()(const Cell* cell, const Probe<Key>& probe) const {
      return cell->hash == probe.hash && cell->value == probe.key;
    }
  };
  struct Pool {
    Mutex mutex;
    absl::flat_hash_set<Cell*, Hash, Equal> cells ABSL_GUARDED_BY(mutex);
  };

  explicit Interned(Cell* cell) : cell_(cell) {}

  static Pool& GetPool() {
    static Pool& pool = *new Pool;  // Outlives every static handle.
    return pool;
  }

  // A count reaches zero only under the pool's lock, so Of() never revives a
  // cell that is being freed.
  static void Release(Cell* cell) {
    uint32_t handles = cell->handles.load(std::memory_order_relaxed);
    while (handles > 1) {
      if (cell->handles.compare_exchange_weak(handles, handles - 1,
                                              std::memory_order_acq_rel)) {
        return;
      }
    }
    {
      Pool& pool = GetPool();
      const MutexLock lock(pool.mutex);
      if (cell->handles.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
      pool.cells.erase(cell);
    }
    delete cell;
  }

  Cell* cell_ = nullptr;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_INTERNED_H_
