// The subcommands that look at a cluster and change nothing.

#ifndef LODESTONE_CLI_QUESTIONS_H_
#define LODESTONE_CLI_QUESTIONS_H_

#include "cli/command.h"

namespace lodestone {

Command ExplainCommand();
Command SimulateCommand();
Command AuditCommand();
Command SnapshotCommand();

}  // namespace lodestone

#endif  // LODESTONE_CLI_QUESTIONS_H_
