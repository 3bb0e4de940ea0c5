#ifndef LODESTONE_INDEX_SELECTOR_MAP_H_
#define LODESTONE_INDEX_SELECTOR_MAP_H_

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "base/symbol.h"
#include "index/pod_postings.h"
#include "index/traits.h"
#include "model/pod.h"
#include "model/pod_selector.h"

namespace lodestone {

// Things that carry a selector, filed so that a pod meets only those that can
// match it: each is under its namespaces and the rarest label that it requires.
template <typename T>
class SelectorMap {
 public:
  using Candidates = absl::InlinedVector<T*, 8>;

  // `postings` tell which labels are rare.
  explicit SelectorMap(const PodPostings& postings) : postings_(postings) {}

  void Insert(T* item, const PodSelector& selector) {
    Anchor& keys = keys_[item];
    if (selector.labels.matches_nothing) return;
    const Anchor namespaces = NamespaceAnchorOf(selector);
    keys = KeysFor(namespaces, {kAny});
    size_t lowest = std::numeric_limits<size_t>::max();
    for (const Anchor& anchor : AnchorsOf(selector)) {
      Anchor option = KeysFor(namespaces, anchor);
      size_t cost = postings_.Estimate(anchor);
      for (const Trait key : option) {
        if (auto it = buckets_.find(key); it != buckets_.end())
          cost += it->second.size();
      }
      if (cost < lowest) {
        lowest = cost;
        keys = std::move(option);
      }
    }
    for (const Trait key : keys) buckets_[key].push_back(item);
  }

  void Erase(T* item) {
    const auto entry = keys_.extract(item);
    for (const Trait key : entry.mapped()) {
      const auto bucket = buckets_.find(key);
      Bucket& items = bucket->second;
      *std::find(items.begin(), items.end(), item) = items.back();
      items.pop_back();
      if (items.empty()) buckets_.erase(bucket);
    }
  }

  // Each item whose selector may match `pod`, once.
  Candidates Find(const Pod& pod, const Traits& traits) const {
    Candidates found;
    ForEachBucket(pod, traits, [&](const Bucket& bucket) {
      found.insert(found.end(), bucket.begin(), bucket.end());
    });
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

  // An upper bound on the size of Find().
  size_t Estimate(const Pod& pod, const Traits& traits) const {
    size_t items = 0;
    ForEachBucket(pod, traits,
                  [&](const Bucket& bucket) { items += bucket.size(); });
    return items;
  }

  size_t size() const { return keys_.size(); }

 private:
  using Bucket = absl::InlinedVector<T*, 2>;
  // Stands for every namespace, or every pod.
  static constexpr Trait kAny = 0;

  void ForEachBucket(const Pod& pod, const Traits& traits, auto visit) const {
    if (buckets_.empty()) return;
    const auto look = [&](Trait scope, Trait trait) {
      const auto bucket = buckets_.find(MixHashes(scope, trait));
      if (bucket != buckets_.end()) visit(bucket->second);
    };
    for (const Trait scope : {NamespaceTrait(pod.ns), kAny}) {
      look(scope, kAny);
      for (const Trait trait : traits) look(scope, trait);
    }
  }

  static Anchor KeysFor(Anchor namespaces, const Anchor& anchor) {
    constexpr size_t kMaxKeys = 256;
    if (namespaces.empty() || namespaces.size() * anchor.size() > kMaxKeys) {
      namespaces = {kAny};
    }
    Anchor keys;
    for (const Trait scope : namespaces) {
      for (const Trait trait : anchor) keys.push_back(MixHashes(scope, trait));
    }
    return keys;
  }

  const PodPostings& postings_;
  absl::flat_hash_map<Trait, Bucket> buckets_;
  absl::flat_hash_map<T*, Anchor> keys_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_SELECTOR_MAP_H_
