#ifndef LODESTONE_SCHEDULER_FENCE_H_
#define LODESTONE_SCHEDULER_FENCE_H_

#include <deque>
#include <functional>
#include <string>

#include "engine/transaction.h"

namespace lodestone {

// Stops the Bindings that an earlier leader may yet send, as one that was
// frozen would.
//
// A Binding carries the version of the pod that was judged. So once every pod
// that was pending at the takeover is seen to have changed, each such Binding
// has either been seen or can no longer succeed.
class Fence {
 public:
  // The snapshot must be of a list that began after the takeover.
  void Add(const Pod& pod) {
    pods_.push_back({RefOf(pod), pod.pending->resource_version});
  }

  // Patches some of the pods that have not changed, and says whether all have.
  // `on_reply` is called after each reply.
  bool Advance(Transaction& transaction, const std::function<void()>& on_reply);

 private:
  struct Unchanged {
    PodRef pod;
    std::string version;
    // When it is patched next.
    Uptime due = kLongAgo;
  };

  std::deque<Unchanged> pods_;
  int in_flight_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_FENCE_H_
