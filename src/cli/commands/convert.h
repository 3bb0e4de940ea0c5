#ifndef LODESTONE_CLI_COMMANDS_CONVERT_H_
#define LODESTONE_CLI_COMMANDS_CONVERT_H_

#include "cli/command.h"

namespace lodestone {

// `lodestone convert`: prints a Rancher compose file as Kubernetes workloads.
Command ConvertCommand();

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_CONVERT_H_
