#ifndef LODESTONE_INSIGHT_SIMULATE_BACKLOG_H_
#define LODESTONE_INSIGHT_SIMULATE_BACKLOG_H_

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/placement.h"
#include "model/pod.h"

namespace lodestone {

// Adds nodes to the view that would take a pod which fits nowhere, and says
// whether it could.
using NodeAdder = std::function<bool(const Pod&)>;

// For a pod that is yet to be placed. `only_node` is a daemon's, or empty.
Candidates CandidatesOf(const View& view, const Pod& pod,
                        const Symbol& only_node = {});

// The pods of a simulation that wait for a node. They are tried in the order of
// the own loop: the more important first, and then as they arrived.
class Backlog {
 public:
  struct Entry {
    // What the backlog's owner knows the pod by.
    int id = 0;
    PodPtr pod;
    Symbol only_node;
    bool tried = false;
  };
  struct Pass {
    Fallback fallback = Fallback::kPreemption;
    bool untried_only = false;
    // May be null.
    NodeAdder add_nodes;
  };

  // Also makes the pod known to its gang.
  void Add(View& view, Entry entry);
  // Tries each pod once, and says whether any found a node. `place` must carry
  // the placement out. It may add pods.
  bool Schedule(View& view, const Pass& pass,
                absl::FunctionRef<void(const Entry&, Placement)> place);
  // Whether `test` holds for a pod. It sees one of those that fail alike.
  bool Any(const View& view, absl::FunctionRef<bool(const Pod&)> test) const;
  // Empties the backlog, and returns its ids in order.
  std::vector<int> TakeAll();

 private:
  // By the negated priority, the time of creation and the count of arrivals.
  std::map<std::tuple<int64_t, int64_t, int64_t>, Entry> entries_;
  int64_t arrivals_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_BACKLOG_H_
