

#include <vector>

#include "absl/synchronization/mutex.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/logging.h"

int main(int argc, char** argv) {
  // The packaged Abseil leaves this costly check on, and gRPC shares it.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  lodestone::StartLogging();

  std::vector<lodestone::Command> commands = {
      lodestone::ServeCommand(),     lodestone::ExplainCommand(),
      lodestone::SimulateCommand(),  lodestone::AuditCommand(),
      lodestone::RebalanceCommand(), lodestone::SnapshotCommand(),
      lodestone::ConvertCommand(),   lodestone::ReadyCommand(),
  };
  commands.push_back(lodestone::CompletionCommand(commands));
  return static_cast<int>(lodestone::RunCommandLine(commands, argc, argv));
}
