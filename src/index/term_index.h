#ifndef LODESTONE_INDEX_TERM_INDEX_H_
#define LODESTONE_INDEX_TERM_INDEX_H_

#include <cstddef>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "index/node_set.h"
#include "index/selector_map.h"
#include "model/pod.h"

namespace lodestone {

// The affinity terms of placed pods: each distinct term once, with the nodes of
// the pods that carry it.
class TermIndex {
 public:
  using Entry = std::pair<const AffinityTerm, NodeTally>;
  using Entries = SelectorMap<const Entry>::Candidates;

  explicit TermIndex(const PodPostings& postings) : by_selector_(postings) {}

  // `by` is 1 for a pod that came to `node`, and -1 for one that left.
  void Update(const Pod& pod, NodeId node, int by) {
    for (const AffinityTerm& term : pod.spec->terms) {
      const auto [entry, is_new] = entries_.try_emplace(term);
      if (is_new) by_selector_.Insert(&*entry, *term.selector);
      Adjust(entry->second, node, by);
      if (entry->second.empty()) {
        by_selector_.Erase(&*entry);
        entries_.erase(entry);
      }
    }
  }

  // The terms that may match `pod`.
  Entries Candidates(const Pod& pod) const {
    return by_selector_.Find(pod, TraitsOf(pod));
  }

  size_t size() const { return entries_.size(); }

 private:
  absl::node_hash_map<AffinityTerm, NodeTally> entries_;
  SelectorMap<const Entry> by_selector_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_TERM_INDEX_H_
