#include "cli/commands/serve_process.h"

#include <glog/logging.h>
#include <malloc.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace lodestone {
namespace {

// Posting to a semaphore is among the few things a signal handler may do.
sem_t stop_signals;

}  // namespace

void TuneProcess() {
  // Each watch has a thread, and what one arena frees is lost to the others.
  mallopt(M_ARENA_MAX, 2);
  // Left alone, glibc raises these after one large request, and keeps the
  // memory of the next.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void ReleaseFreeMemory() { malloc_trim(0); }

void CatchStopSignals() {
  sem_init(&stop_signals, /*pshared=*/0, /*value=*/0);
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { sem_post(&stop_signals); };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
  // Losing the reader of the log must not end the server.
  std::signal(SIGPIPE, SIG_IGN);
}

void ExitAfter(absl::Duration limit) {
  std::thread([limit] {
    std::this_thread::sleep_for(absl::ToChronoNanoseconds(limit));
    LOG(WARNING) << "exiting with work unfinished after " << limit;
    _exit(0);
  }).detach();
}

void AwaitStopSignal() {
  while (sem_wait(&stop_signals) != 0) {
    // Interrupted, perhaps by another signal.
  }
}

}  // namespace lodestone
