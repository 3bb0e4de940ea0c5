#ifndef LODESTONE_CLI_COMMANDS_SERVE_H_
#define LODESTONE_CLI_COMMANDS_SERVE_H_

#include "cli/command.h"

namespace lodestone {

// `lodestone serve`: the extender itself. Runs until SIGTERM or SIGINT.
Command ServeCommand();

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_SERVE_H_
