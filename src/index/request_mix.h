#ifndef LODESTONE_INDEX_REQUEST_MIX_H_
#define LODESTONE_INDEX_REQUEST_MIX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "index/device_table.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/pod.h"

namespace lodestone {

// What the cluster's pods ask for along with each extended resource, and so
// which free devices they could not use. The method is Weng et al.'s
// Fragmentation Gradient Descent, but a shape weighs more the scarcer its nodes
// are: by the devices that it has asked for, over those that are free for it.
// Not thread-safe.
class RequestMix {
 public:
  // A request, or a node's free room.
  struct Shape {
    bool FitsIn(const Shape& room) const {
      return devices <= room.devices && cpu <= room.cpu &&
             memory <= room.memory;
    }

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
    // The free devices, times the share of the shapes that do not fit in
    // `room`.
    double WastedIn(const Shape& room) const;

   private:
    friend class RequestMix;

    std::vector<std::pair<Shape, double>> shapes_;
    // Nodes with equal room share a result.
    mutable absl::flat_hash_map<Shape, double> known_;
  };

  // All must outlive this.
  RequestMix(const ObjectStore& objects, const NodeTable& nodes,
             DeviceTable& devices)
      : objects_(objects), nodes_(nodes), devices_(devices) {}

  // Follows a change of the store. Either side may be null.
  void Update(const Pod* before, const Pod* after);

  // The pod's requests, with the devices of its claims under each name of their
  // class.
  Resources RequestsOf(const Pod& pod) const;
  // A node that does not list the resource has the free devices of its class.
  Shape FreeOn(NodeId node, const Symbol& resource) const;

  // Learns the shares again if a shape is new, or enough pods have come or
  // gone. Scores that were worked out earlier stay right for as long as this
  // returns the same.
  uint64_t Learn();

  // Valid until the next Learn().
  const Shares& Of(const Symbol& resource) const;

 private:
  using Counts = absl::flat_hash_map<Shape, int64_t>;
  using CountsByResource = absl::flat_hash_map<Symbol, Counts>;

  // `by` is 1 for a pod that comes, and -1 for one that goes. True if a shape
  // is new or gone, among few.
  static bool Count(const Resources& requests, int by, CountsByResource& all);
  Shares SharesOf(const Symbol& resource, const Counts& counts) const;

  const ObjectStore& objects_;
  const NodeTable& nodes_;
  DeviceTable& devices_;
  // Of the pods without claims. The others' claims may come at any time, so
  // those are counted as the shares are learned.
  CountsByResource counts_;
  absl::flat_hash_set<const Pod*> claimants_;
  absl::flat_hash_map<Symbol, Shares> shares_;
  // How many more changes it takes before the shares are learned again.
  int64_t patience_ = 0;

  uint64_t version_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_REQUEST_MIX_H_
