#ifndef LODESTONE_CLIENT_WATCHER_H_
#define LODESTONE_CLIENT_WATCHER_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/time/time.h"
#include "base/clock.h"
#include "client/api_client.h"
#include "client/object_sink.h"

namespace lodestone {

struct WatchOptions {
  // Timings under which an idle cluster is heard from, and a silent stall is
  // found and mended, well within `max_staleness`, if that is 5 s or more.
  static WatchOptions ForMaxStaleness(absl::Duration max_staleness);

  // The server is asked to end each watch after at most this long. That it does
  // so is the proof of life of a kind where nothing happens.
  absl::Duration watch_timeout = absl::Seconds(45);
  // A watch that is silent for this much longer than it should last is dropped.
  absl::Duration stall_grace = absl::Seconds(15);
  // A list that is silent for this long is dropped.
  absl::Duration list_silence = absl::Minutes(1);
  absl::Duration min_backoff = absl::Milliseconds(800);
  absl::Duration max_backoff = absl::Seconds(30);
  int page_size = 2000;
  // Tells how long a watch lasted.
  std::function<Uptime()> clock = &UptimeNow;
};

// Keeps `sink` up to date with every kind, from construction to destruction.
// It never gives up: faults are logged and retried.
//
// Each kind has its own thread and connection. Objects are decoded on that
// thread as their bytes arrive, so a slow sink slows the server down rather
// than filling memory.
class Watcher {
 public:
  // `client` and `sink` must outlive this.
  Watcher(ApiClient& client, ObjectSink& sink, const WatchOptions& options);
  // Returns promptly. The sink is not called afterwards.
  ~Watcher();

  // These two are about the kinds that rules read, other than pods. The first
  // starts their watches afresh, to prove within seconds that none lags.
  void CatchUp();
  // The sink has had every change that the server had made by this time.
  Uptime CaughtUpTo() const;

 private:
  class Reflector;
  std::vector<std::unique_ptr<Reflector>> reflectors_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_WATCHER_H_
