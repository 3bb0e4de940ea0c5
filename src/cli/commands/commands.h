// The subcommands. Each is defined in the file of its name.

#ifndef LODESTONE_CLI_COMMANDS_COMMANDS_H_
#define LODESTONE_CLI_COMMANDS_COMMANDS_H_

#include <vector>

#include "cli/command.h"

namespace lodestone {

Command ServeCommand();
Command ExplainCommand();
Command SimulateCommand();
Command AuditCommand();
Command RebalanceCommand();
Command SnapshotCommand();
Command ConvertCommand();
Command ReadyCommand();
// `commands` must outlive it, and may come to hold it.
Command CompletionCommand(const std::vector<Command>& commands);

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_COMMANDS_H_
