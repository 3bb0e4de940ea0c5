#ifndef LODESTONE_ENGINE_ENGINE_H_
#define LODESTONE_ENGINE_ENGINE_H_

#include <functional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/mutex.h"
#include "client/cluster.h"
#include "client/object_sink.h"
#include "engine/options.h"
#include "engine/stats.h"
#include "engine/transaction.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {

// The snapshot of a cluster and the reservations on it, fed through ObjectSink.
// It knows nothing of kube-scheduler's protocol.
//
// Thread-safe: one lock orders every decision and every event, and is never
// held during I/O.
class Engine final : public ObjectSink {
 public:
  static constexpr absl::Duration kTickInterval = absl::Milliseconds(100);

  // With a `cluster`, which must outlive this and have no call pending when
  // this is destroyed, the snapshot is complete once every kind has been
  // listed. With none, it is whatever was upserted, and a MemoryCluster takes
  // the writes.
  explicit Engine(EngineOptions options = {}, Cluster* cluster = nullptr)
      : options_(std::move(options)), cluster_(cluster) {}

  const EngineOptions& options() const { return options_; }
  bool is_in_memory() const { return cluster_ == nullptr; }

  // Gives `work`, a function of a Transaction, sole use of the engine, and
  // returns its result. Every decision waits meanwhile, so it must be quick.
  template <typename Work>
  auto Transact(Work work) ABSL_LOCKS_EXCLUDED(mutex_) {
    Transaction::Deferred deferred;
    const absl::Cleanup after_unlocking = [&] {
      for (const std::function<void()>& call : deferred) call();
    };
    const MutexLock lock(mutex_);
    Transaction transaction(*this, state_, deferred);
    return work(transaction);
  }

  void AddObserver(Observer& observer) ABSL_LOCKS_EXCLUDED(mutex_);
  void RemoveObserver(Observer& observer) ABSL_LOCKS_EXCLUDED(mutex_);

  // As Transaction's.
  absl::Status Ready();
  EngineStats GetStats();

  // Whether each kind has been listed whole since then, or could not be.
  bool HasListedSince(Uptime time);

  // Expires reservations and settles Bindings. Call it every kTickInterval.
  void Tick();

  void SetVersion(const Version& version) override;
  void BeginList(Kind kind) override;
  void EndList(Kind kind) override;
  void Upsert(ObjectPtr object) override;
  void Erase(const Object& object) override;
  void Heard(Kind kind) override;
  void Skipped(Kind kind) override;
  void Unlisted(Kind kind) override;
  // For a snapshot from files: the kinds that they lack.
  void SetUnlisted(const KindSet& kinds);

 private:
  friend class Transaction;

  // Makes a callback for Cluster, which gives `then` a transaction of its own
  // and the call's outcome.
  template <typename Then>
  auto Later(Then then) {
    return [this, then = std::move(then)](const auto& outcome) {
      this->Transact([&](Transaction& later) { then(later, outcome); });
    };
  }

  void UpdateUnlisted() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const EngineOptions options_;
  Cluster* const cluster_;

  Mutex mutex_;
  Transaction::State state_ ABSL_GUARDED_BY(mutex_){options_};
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_ENGINE_H_
