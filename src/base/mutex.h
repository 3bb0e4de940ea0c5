#ifndef LODESTONE_BASE_MUTEX_H_
#define LODESTONE_BASE_MUTEX_H_

#include <mutex>

#include "absl/base/thread_annotations.h"

namespace lodestone {

// std::mutex with Clang's lock annotations. TSan misreads the packaged
// absl::Mutex, so that one is not used.
class ABSL_LOCKABLE Mutex {
 public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex_.lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : mutex_(mutex) {
    mutex_.lock();
  }
  ~MutexLock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;

 private:
  Mutex& mutex_;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_MUTEX_H_
