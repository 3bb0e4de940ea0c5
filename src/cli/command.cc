#include "cli/command.h"

#include <glog/logging.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <memory>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "cli/output/terminal.h"
#include "cli/version.h"

namespace lodestone {
namespace {

// kubectl runs a program called kubectl-lodestone for `kubectl lodestone`.
std::string ProgramName(absl::string_view path) {
  return absl::EndsWith(path, "kubectl-lodestone") ? "kubectl lodestone"
                                                   : "lodestone";
}

// As in kubectl, a command's flags may come before its name.
void PutCommandFirst(const std::vector<Command>& commands,
                     std::vector<std::string>& arguments) {
  std::set<absl::string_view> with_value = {"-v", "--v"};
  for (const Command& command : commands) {
    for (const Flag& flag : command.flags) {
      if (flag.takes_value())
        with_value.merge(
            std::set<absl::string_view>(absl::StrSplit(flag.names, ',')));
    }
  }
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-') &&
         *word != "--version") {
    word += with_value.contains(*word) && word + 1 != arguments.end() ? 2 : 1;
  }
  if (word != arguments.end() &&
      std::ranges::count(commands, *word, &Command::name) > 0)
    std::rotate(arguments.begin(), word, word + 1);
}

// CLI11 does not read "-o=json" as kubectl does. Returns the arguments last
// first, which is how it wants them.
std::vector<std::string> Arguments(const std::vector<Command>& commands,
                                   int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) {
    std::string& argument = arguments.emplace_back(argv[i]);
    if (argument.size() > 3 && argument[0] == '-' && argument[1] != '-' &&
        argument[2] == '=') {
      argument.erase(2, 1);
    }
  }
  PutCommandFirst(commands, arguments);
  std::reverse(arguments.begin(), arguments.end());
  return arguments;
}

// Throws, since that is how CLI11 hears of a bad value.
void Store(const Flag& flag, const std::string& value) {
  if (!flag.choices.empty() &&
      std::count(flag.choices.begin(), flag.choices.end(), value) == 0) {
    throw CLI::ValidationError(flag.names,
                               absl::StrCat(Quoted(value), " is not one of ",
                                            absl::StrJoin(flag.choices, ", ")));
  }
  if (auto* const* text = std::get_if<std::string*>(&flag.target)) {
    **text = value;
  } else if (auto* const* number = std::get_if<int*>(&flag.target)) {
    if (!absl::SimpleAtoi(value, *number)) {
      throw CLI::ValidationError(
          flag.names, absl::StrCat(Quoted(value), " is not an integer"));
    }
  } else {
    std::get<std::vector<std::string>*>(flag.target)->push_back(value);
  }
}

void AddFlag(const Flag& flag, CLI::App& app) {
  if (auto* const* on = std::get_if<bool*>(&flag.target)) {
    app.add_flag(flag.names, **on, flag.help);
    return;
  }
  const CLI::callback_t store = [flag](const CLI::results_t& values) {
    for (const std::string& value : values) Store(flag, value);
    return true;
  };
  CLI::Option* option = app.add_option(flag.names, store, flag.help);
  option->required(flag.required)
      ->type_name(flag.argument.empty() ? absl::StrJoin(flag.choices, "|")
                                        : flag.argument);
  if (auto* const* text = std::get_if<std::string*>(&flag.target)) {
    option->default_str(**text);
  }
  if (!std::holds_alternative<std::vector<std::string>*>(flag.target)) {
    // As in kubectl, a later flag overrides an earlier one.
    if (option->nonpositional()) option->take_last();
  } else if (option->nonpositional()) {
    option->take_all();
  } else {
    option->expected(-1)->allow_extra_args()->take_all();
  }
}

}  // namespace

ExitCode RunCommandLine(const std::vector<Command>& commands, int argc,
                        const char* const* argv) {
  const std::string program = ProgramName(argc > 0 ? argv[0] : "");
  const auto fail = [&](absl::string_view message) {
    std::cerr << "lodestone: "
              << PrintableLines(absl::StripPrefix(message, "lodestone: "))
              << "\n";
    return ExitCode::kError;
  };

  CLI::App app("A kube-scheduler extender that explains its decisions.",
               program);
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", absl::StrCat("lodestone ", kVersion),
                       "Print the version and exit");
  const Flag verbosity = {"-v,--v", &FLAGS_v, "N", "Log in more detail"};
  AddFlag(verbosity, app);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.footer(command.footer);
    for (const Flag& flag : command.flags) AddFlag(flag, subcommand);
    AddFlag(verbosity, subcommand);
  }

  try {
    app.parse(Arguments(commands, argc, argv));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::kOk;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return fail(absl::StrCat(error.what(), "\nSee '", program, " ",
                             chosen.empty() ? "" : chosen[0]->get_name() + " ",
                             "--help'."));
  }

  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const absl::StatusOr<ExitCode> code = command.run();
    if (!code.ok()) return fail(code.status().message());
    return std::cout.flush() ? *code : fail("cannot write to standard output");
  }
  std::cerr << app.help();
  return ExitCode::kError;
}

}  // namespace lodestone
