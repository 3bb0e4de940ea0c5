// What `serve` asks of the operating system.

#ifndef LODESTONE_CLI_COMMANDS_SERVE_PROCESS_H_
#define LODESTONE_CLI_COMMANDS_SERVE_PROCESS_H_

#include "absl/time/time.h"

namespace lodestone {

// Sets up the allocator and the limit on descriptors for a server that lives
// long. Call it before any thread starts.
void TuneProcess();

// Hands freed memory back, as after reading large files.
void ReleaseFreeMemory();

// From now on the first SIGTERM or SIGINT only ends AwaitStopSignal(). If the
// same signal comes again, it ends the process.
void CatchStopSignals();
void AwaitStopSignal();

// Ends the process with success after `limit`, whatever is still under way.
void ExitAfter(absl::Duration limit);

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_SERVE_PROCESS_H_
