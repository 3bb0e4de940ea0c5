#include "index/pod_postings.h"

#include <utility>

namespace lodestone {

void PodPostings::Add(const Pod& pod, const Traits& traits) {
  for (const Trait trait : traits) {
    const auto [entry, is_new] =
        postings_.try_emplace(trait, Posting{.only = &pod});
    if (is_new) continue;
    Posting& posting = entry->second;
    if (!posting.many) {
      posting.many = std::make_unique<absl::flat_hash_set<const Pod*>>();
      posting.many->insert(std::exchange(posting.only, nullptr));
    }
    posting.many->insert(&pod);
  }
}

void PodPostings::Remove(const Pod& pod, const Traits& traits) {
  for (const Trait trait : traits) {
    const auto entry = postings_.find(trait);
    auto* many = entry->second.many.get();
    if (!many || many->size() == 1) {
      postings_.erase(entry);
      continue;
    }
    many->erase(&pod);
    // A walk costs the capacity, so that must follow the size down.
    if (many->capacity() > 64 + 16 * many->size()) many->rehash(0);
  }
}

size_t PodPostings::Estimate(const Anchor& anchor) const {
  size_t pods = 0;
  for (const Trait trait : anchor) {
    const auto entry = postings_.find(trait);
    if (entry == postings_.end()) continue;
    pods += entry->second.many ? entry->second.many->size() : 1;
  }
  return pods;
}

void PodPostings::ForEach(const Anchor& anchor,
                          absl::FunctionRef<void(const Pod&)> visit) const {
  // Keys that differ only in letter case can give a pod two traits of an
  // anchor.
  absl::flat_hash_set<const Pod*> seen;
  const auto once = [&](const Pod* pod) {
    if (anchor.size() == 1 || seen.insert(pod).second) visit(*pod);
  };
  for (const Trait trait : anchor) {
    const auto entry = postings_.find(trait);
    if (entry == postings_.end()) continue;
    if (entry->second.many) {
      for (const Pod* pod : *entry->second.many) once(pod);
    } else {
      once(entry->second.only);
    }
  }
}

}  // namespace lodestone
