#ifndef LODESTONE_SERVER_UNSERVED_NAMES_H_
#define LODESTONE_SERVER_UNSERVED_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "base/mutex.h"
#include "engine/engine.h"
#include "server/scrape.h"

namespace lodestone {

// Tells of pods that wait for a schedulerName which nothing is seen to serve:
// no pod of that name has been bound or turned down. Thread-safe.
class UnservedNames {
 public:
  // Anyone who can create a pod can make up a name.
  static constexpr size_t kMaxNames = 20;

  // Call it every few seconds. It warns once of a name that is still unserved
  // at the next call.
  void Update(Engine& engine) ABSL_LOCKS_EXCLUDED(mutex_);

  void AddTo(Scrape& scrape) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Name {
    int64_t pods = 0;
    int64_t updates = 0;
  };

  Mutex mutex_;
  std::map<std::string, Name> names_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_UNSERVED_NAMES_H_
