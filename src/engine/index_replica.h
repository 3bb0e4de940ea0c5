#ifndef LODESTONE_ENGINE_INDEX_REPLICA_H_
#define LODESTONE_ENGINE_INDEX_REPLICA_H_

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "engine/engine.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "index/index.h"

namespace lodestone {

// A second index over the engine's objects, on which questions are answered.
// The first question builds it, and later ones apply the changes since, so the
// engine's lock is held only to copy pointers. Thread-safe.
class IndexReplica final : private Observer {
 public:
  // With more changes than this waiting, the next question builds afresh.
  static constexpr size_t kMaxChanges = 50'000;
  static constexpr absl::Duration kIdleTime = absl::Minutes(1);

  // `engine` must outlive this.
  explicit IndexReplica(Engine& engine)
      : engine_(engine), options_(engine.options()) {
    // A live extender that names no scheduler may be called by any.
    options_.assumes_gangs = engine.is_in_memory() ||
                             !options_.scheduler_names.empty() ||
                             !options_.scheduled_names.empty();
    engine_.AddObserver(*this);
  }
  ~IndexReplica() override { engine_.RemoveObserver(*this); }

  // Runs `question` on the cluster as it is now, with its reservations assumed.
  // Questions run one at a time. Unavailable until the engine is ready.
  absl::Status Ask(const std::stop_token& stop,
                   absl::FunctionRef<void(View&)> question)
      ABSL_LOCKS_EXCLUDED(index_mutex_);

  // Frees the index if no question has come for kIdleTime, and says so. It
  // waits for any question under way.
  bool FreeIfIdle() ABSL_LOCKS_EXCLUDED(index_mutex_);

 private:
  using Changes = std::vector<Index::Change>;

  void OnChange(Transaction& transaction, const Index::Change& change) override;
  std::optional<Changes> ExchangeChanges(std::optional<Changes> next);

  Engine& engine_;
  EngineOptions options_;

  // It is taken before the engine's lock.
  Mutex index_mutex_;
  std::optional<Index> index_ ABSL_GUARDED_BY(index_mutex_);
  Uptime last_used_ ABSL_GUARDED_BY(index_mutex_);

  // It is taken after the engine's lock.
  Mutex changes_mutex_;
  // What the index lacks. Nothing if it has to be built afresh.
  std::optional<Changes> changes_ ABSL_GUARDED_BY(changes_mutex_);
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_INDEX_REPLICA_H_
