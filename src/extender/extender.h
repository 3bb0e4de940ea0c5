#ifndef LODESTONE_EXTENDER_EXTENDER_H_
#define LODESTONE_EXTENDER_EXTENDER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cluster.h"
#include "client/object_sink.h"
#include "extender/options.h"
#include "extender/stats.h"
#include "extender/verbs.h"
#include "model/object.h"

namespace lodestone {

class Index;

// The scheduler's verbs, over a snapshot that is fed through ObjectSink.
//
// Thread-safe: one lock orders every decision and every event, and is never
// held during I/O. Until Ready(), every verb fails with Unavailable. The
// message of any error is what the scheduler should get as `Error`.
class Extender final : public ObjectSink {
 public:
  // With a `cluster`, which must outlive this and have no call pending when
  // this is destroyed, the snapshot is complete once every kind has been
  // listed. With none, it is whatever was upserted, and binds stay in memory.
  Extender(ExtenderOptions options, Cluster* cluster);
  ~Extender() override;

  const ExtenderOptions& options() const;

  // OK if the snapshot is complete and fresh; otherwise says what it lacks.
  absl::Status Ready() const;

  absl::StatusOr<FilterResult> Filter(const PodPtr& pod, Offer offer);
  // A priority from 0 to 10 for each offered node, in order.
  absl::StatusOr<std::vector<int>> Prioritize(const PodPtr& pod, Offer offer);
  // Calls `done` exactly once, on any thread, perhaps before returning.
  void Bind(const PodRef& pod, const std::string& node,
            const Cluster::Done& done);
  // Narrows the scheduler's candidates to the one, if any, worth evicting from.
  absl::StatusOr<std::vector<Victims>> Preempt(const PodPtr& pod,
                                               std::vector<Victims> candidates);

  // Runs `inspect` under the lock, so decisions wait for it. It must leave the
  // index as it found it.
  absl::Status Inspect(absl::FunctionRef<void(Index&)> inspect);
  Stats GetStats() const;

  // Expires reservations, settles Bindings and wakes pods. Call it every
  // kTickInterval.
  void Tick();
  static constexpr absl::Duration kTickInterval = absl::Milliseconds(100);

  void BeginList(Kind kind) override;
  void EndList(Kind kind) override;
  void Upsert(ObjectPtr object) override;
  void Erase(const Object& object) override;
  void Heard(Kind kind) override;
  void Skipped(Kind kind) override;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_EXTENDER_H_
