#ifndef LODESTONE_INDEX_REQUEST_MIX_H_
#define LODESTONE_INDEX_REQUEST_MIX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "model/pod.h"

namespace lodestone {

// What the cluster's pods ask for along with each extended resource, and so
// which free devices they could not use. The method is Weng et al.'s
// Fragmentation Gradient Descent. Not thread-safe.
class RequestMix {
 public:
  // A request, or a node's free room.
  struct Shape {
    auto operator<=>(const Shape&) const = default;
    template <typename H>
    friend H AbslHashValue(H hash, const Shape& shape) {
      return H::combine(std::move(hash), shape.devices, shape.cpu,
                        shape.memory);
    }

    int64_t devices = 0;
    int64_t cpu = 0;
    int64_t memory = 0;
  };

  // The commonest shapes of one resource, as they were last learned.
  class Shares {
   public:
    // The free devices, times the share of pods that do not fit in `room`.
    double WastedIn(const Shape& room) const;

   private:
    friend class RequestMix;

    std::vector<std::pair<Shape, double>> shapes_;
    // Nodes with equal room share a result.
    mutable absl::flat_hash_map<Shape, double> known_;
  };

  // `by` is 1 for a pod that comes, and -1 for one that goes.
  void Count(const Resources& requests, int by);

  // Learns the shares again if a shape is new, or an eighth of the pods have
  // changed. Scores that were worked out earlier stay right for as long as this
  // returns the same.
  uint64_t Learn();

  // Valid until the next Count() or Learn().
  const Shares& Of(const Symbol& resource) const;

 private:
  struct Entry {
    absl::flat_hash_map<Shape, int64_t> counts;
    // How many more changes it takes before the shares are learned again.
    int64_t patience = 0;
    Shares shares;
  };

  absl::node_hash_map<Symbol, Entry> entries_;
  bool due_ = false;
  uint64_t version_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_REQUEST_MIX_H_
