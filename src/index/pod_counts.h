#ifndef LODESTONE_INDEX_POD_COUNTS_H_
#define LODESTONE_INDEX_POD_COUNTS_H_

#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "index/pod_postings.h"
#include "index/selector_map.h"
#include "index/traits.h"
#include "model/labels.h"
#include "model/pod.h"
#include "model/pod_selector.h"

namespace lodestone {

// The pods that a rule counts.
struct PodQuery {
  bool Matches(const Pod& pod, const ObjectStore& objects) const;

  bool operator==(const PodQuery&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodQuery& query) {
    return H::combine(std::move(hash), query.all_of, query.skip_terminating);
  }

  // Not empty.
  absl::InlinedVector<SelectorRef, 1> all_of;
  bool skip_terminating = false;
};

// A tally for each query asked lately, kept current by every pod event. A new
// one is built from the postings of its rarest label. The least recently used
// go when there are too many, or when together they are too large. One also
// goes once keeping it current has cost more than building it again would.
class PodCounts {
 public:
  static constexpr size_t kMaxQueries = 4096;
  static constexpr size_t kMaxCells = 1 << 20;

  PodCounts(const ObjectStore& objects, const NodeTable& nodes,
            const PodPostings& postings, const std::function<bool()>& stopped)
      : objects_(objects),
        nodes_(nodes),
        postings_(postings),
        stopped_(stopped),
        by_selector_(postings) {}

  // These two are Index's Count() and CountNear().
  const NodeTally& Get(const PodQuery& query);
  const NodeTally& GetNear(const PodQuery& query, const Symbol& key,
                           const NodeSet& nodes);

  // `by` is 1 for a pod that came to `node`, and -1 for one that left.
  void Update(const Pod& pod, const Traits& traits, NodeId node, int by);
  // Drops the tallies that a namespace's change of labels makes wrong.
  void NamespaceChanged(const Labels& before, const Labels& after);

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    PodQuery query;
    NodeTally tally;
    // The pod events that it has met since it was last asked for.
    size_t idle = 0;
  };
  using Entries = std::list<Entry>;

  // Nothing if the query requires no label and names no namespace.
  std::optional<Anchor> RarestAnchor(const PodQuery& query) const;
  NodeTally Build(const PodQuery& query) const;
  NodeTally Scan(const PodQuery& query, const NodeSet& nodes) const;
  Entries::iterator Drop(Entries::iterator entry);

  const ObjectStore& objects_;
  const NodeTable& nodes_;
  const PodPostings& postings_;
  const std::function<bool()>& stopped_;
  // Most recently used first.
  Entries entries_;
  absl::flat_hash_map<PodQuery, Entries::iterator> by_query_;
  SelectorMap<Entry> by_selector_;
  // The sum of the tallies' sizes.
  size_t cells_ = 0;
  // The last answer that was not worth keeping current.
  NodeTally scratch_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_POD_COUNTS_H_
