#ifndef LODESTONE_EXTENDER_CONTEXT_H_
#define LODESTONE_EXTENDER_CONTEXT_H_

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "client/cluster.h"
#include "extender/ledger.h"
#include "extender/options.h"
#include "extender/stats.h"
#include "extender/trial.h"
#include "index/index.h"

namespace lodestone {

// What the steps of the placement protocol share. A function that takes a
// Context is called with a Turn on it.
struct Context {
  Context(ExtenderOptions given, Cluster* api)
      : options(std::move(given)), cluster(api) {}

  bool Serves(const Pod& pod) const {
    const auto& names = options.scheduler_names;
    return names.empty() ||
           std::find(names.begin(), names.end(),
                     pod.spec->scheduler_name.view()) != names.end();
  }
  // No record may move while the trial lives.
  Trial TrialOf(const Pod& pod) { return {index, options.profile, pod, now}; }
  void Move(Record& record, Phase phase, const Symbol& node = Symbol()) {
    ledger.Move(record, phase, now, node);
  }
  // Wraps `then`, a function of a Status, to run in a Turn of its own.
  template <typename Then>
  Cluster::Done Later(Then then);

  const ExtenderOptions options;
  // Null for a snapshot from files.
  Cluster* const cluster;

  Mutex mutex;
  // When the current turn began.
  absl::Time now;
  Index index;
  Ledger ledger{index, options.profile};
  Counters counters;
};

// Sole use of a Context, at one instant.
class Turn {
 public:
  explicit Turn(Context& context) : lock_(context.mutex) {
    context.now = context.options.clock();
  }

 private:
  const MutexLock lock_;
};

template <typename Then>
Cluster::Done Context::Later(Then then) {
  return [this, then = std::move(then)](const absl::Status& status) {
    const Turn turn(*this);
    then(status);
  };
}

// An answer that has the scheduler retry after its backoff, without preempting.
template <typename... Parts>
absl::Status TryAgain(const Parts&... parts) {
  return absl::UnavailableError(absl::StrCat(kErrorPrefix, parts...));
}

// How long to wait before a request to the API server is repeated.
inline constexpr absl::Duration kRetryInterval = absl::Seconds(1);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_CONTEXT_H_
