#ifndef LODESTONE_INDEX_TERM_INDEX_H_
#define LODESTONE_INDEX_TERM_INDEX_H_

#include <utility>

#include "absl/container/node_hash_map.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "index/pod_postings.h"
#include "index/selector_map.h"
#include "model/pod.h"

namespace lodestone {

// The affinity terms of placed pods: each distinct term once, with the nodes of
// the pods that carry it.
class TermIndex {
 public:
  using Entry = std::pair<const AffinityTerm, NodeTally>;
  // Valid until the next change.
  using Entries = SelectorMap<const Entry>::Candidates;

  TermIndex(const ObjectStore& objects, const NodeTable& nodes,
            const PodPostings& postings)
      : objects_(objects),
        nodes_(nodes),
        postings_(postings),
        scoring_(postings) {}

  // `by` is 1 for a pod that came to `node`, and -1 for one that left.
  void Update(const Pod& pod, NodeId node, int by);

  // The required anti-affinity terms that select `pod`. Any that is carried
  // only outside the domains of `nodes` may be left out.
  Entries Repelling(const Pod& pod, const NodeSet& nodes) const;
  // The terms of the other types that select `pod`.
  Entries Scoring(const Pod& pod) const;

  size_t size() const { return entries_.size(); }

 private:
  using Terms = SelectorMap<const Entry>;

  Entries OnlySelecting(const Pod& pod, const Entries& entries) const;

  const ObjectStore& objects_;
  const NodeTable& nodes_;
  const PodPostings& postings_;
  absl::node_hash_map<AffinityTerm, NodeTally> entries_;
  // By topology key.
  absl::node_hash_map<Symbol, Terms> repelling_;
  Terms scoring_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_TERM_INDEX_H_
