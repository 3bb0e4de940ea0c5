#ifndef LODESTONE_SHADOW_ARRIVALS_H_
#define LODESTONE_SHADOW_ARRIVALS_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "client/object_sink.h"
#include "engine/engine.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/version.h"

namespace lodestone {

// What a watch has delivered, and the snapshot does not show yet.
struct Arrival {
  enum class Type : uint8_t {
    kUpsert,
    kErase,
    kBeginList,
    kEndList,
    kUnlisted
  };

  Type type;
  Kind kind;
  // For kErase, it has no more than an Object's fields.
  ObjectPtr object;
  Instant at;
};

// Holds back what the watches deliver, in the order of arrival. What changes no
// object goes straight to the engine. Thread-safe.
class Arrivals final : public ObjectSink {
 public:
  // With this many held back, the watches wait.
  static constexpr size_t kCapacity = 20'000;

  // `engine` must outlive this.
  explicit Arrivals(Engine& engine) : engine_(engine) {}

  // Appends them to `taken`, until that has kCapacity.
  void MoveTo(std::deque<Arrival>& taken) ABSL_LOCKS_EXCLUDED(mutex_);

  // For shutdown: drops all that arrive from now on.
  void Close() ABSL_LOCKS_EXCLUDED(mutex_);

  void SetVersion(const Version& version) override {
    engine_.SetVersion(version);
  }
  void Heard(Kind kind) override { engine_.Heard(kind); }
  void Skipped(Kind kind) override { engine_.Skipped(kind); }
  void BeginList(Kind kind) override { Add(Arrival::Type::kBeginList, kind); }
  void EndList(Kind kind) override { Add(Arrival::Type::kEndList, kind); }
  void Unlisted(Kind kind) override { Add(Arrival::Type::kUnlisted, kind); }
  void Upsert(ObjectPtr object) override {
    Add(Arrival::Type::kUpsert, object->kind, object);
  }
  void Erase(const Object& object) override {
    Add(Arrival::Type::kErase, object.kind, std::make_shared<Object>(object));
  }

 private:
  void Add(Arrival::Type type, Kind kind, ObjectPtr object = nullptr)
      ABSL_LOCKS_EXCLUDED(mutex_);

  Engine& engine_;
  Mutex mutex_;
  std::condition_variable_any has_room_;
  std::deque<Arrival> held_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_ARRIVALS_H_
