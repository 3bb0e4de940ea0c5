// Subcommands, described as data so that only command.cc needs CLI11. To add
// one, write a function that returns its Command, and list it in main.cc.

#ifndef LODESTONE_CLI_COMMAND_H_
#define LODESTONE_CLI_COMMAND_H_

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace lodestone {

enum class ExitCode {
  kOk = 0,
  // The command worked and the answer is no, as when a pod fits nowhere.
  kFinding = 1,
  // Bad usage, bad input or a fault.
  kError = 2,
};

struct Flag {
  bool takes_value() const { return !std::holds_alternative<bool*>(target); }

  // "--steer" or "-n,--namespace". A bare word, such as "POD", is positional.
  std::string names;
  // Keeps its value unless the flag is given. A bool takes no argument. A
  // vector takes one each time the flag is repeated, or all the remaining
  // positionals.
  std::variant<bool*, int*, std::string*, std::vector<std::string>*> target;
  // What the help calls the argument, such as "FILE".
  std::string argument;
  std::string help;
  // If not empty, the only values allowed.
  std::vector<std::string> choices;
  bool required = false;
};

struct Command {
  std::string name;
  // One line.
  std::string summary;
  // Printed after the flags: examples, exit codes.
  std::string footer;
  std::vector<Flag> flags;
  // Must keep the flags' targets alive, say by capturing a shared_ptr. An error
  // is printed to stderr, and exits with kError.
  std::function<absl::StatusOr<ExitCode>()> run;
};

// Runs the command that `argv` names. Each also takes -v, for glog's verbosity.
ExitCode RunCommandLine(const std::vector<Command>& commands, int argc,
                        const char* const* argv);

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMAND_H_
