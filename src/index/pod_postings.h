#ifndef LODESTONE_INDEX_POD_POSTINGS_H_
#define LODESTONE_INDEX_POD_POSTINGS_H_

#include <cstddef>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "index/traits.h"
#include "model/pod.h"

namespace lodestone {

// The placed pods that have each trait.
class PodPostings {
 public:
  void Add(const Pod& pod, const Traits& traits);
  void Remove(const Pod& pod, const Traits& traits);

  // An upper bound on the pods that have a trait of `anchor`.
  size_t Estimate(const Anchor& anchor) const;
  // Visits each of those pods once.
  void ForEach(const Anchor& anchor,
               absl::FunctionRef<void(const Pod&)> visit) const;

 private:
  // Many traits belong to a single pod, which then needs no set.
  struct Posting {
    const Pod* only = nullptr;
    std::unique_ptr<absl::flat_hash_set<const Pod*>> many;
  };

  absl::flat_hash_map<Trait, Posting> postings_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_POD_POSTINGS_H_
