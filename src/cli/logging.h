#ifndef LODESTONE_CLI_LOGGING_H_
#define LODESTONE_CLI_LOGGING_H_

namespace lodestone {

// Sends the log to standard error. Each message becomes one printable line, so
// no name in it can forge another.
void StartLogging();

}  // namespace lodestone

#endif  // LODESTONE_CLI_LOGGING_H_
