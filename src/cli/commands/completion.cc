#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "cli/commands/commands.h"

namespace lodestone {
namespace {

// "-n" and "--namespace". A positional has none.
std::vector<std::string> SpellingsOf(const Flag& flag) {
  if (!flag.names.starts_with('-')) return {};
  return absl::StrSplit(flag.names, ',');
}

// Where it offers no word, the shell offers files.
std::string ForBash(const std::vector<Command>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::string words = "--help";
    for (const Flag& flag : command.flags) {
      const std::string choices = absl::StrJoin(flag.choices, " ");
      if (SpellingsOf(flag).empty() && !choices.empty())
        absl::StrAppend(&cases, "    ", command.name, ":", command.name,
                        ") words='", choices, "' ;;\n");
      for (const std::string& spelling : SpellingsOf(flag)) {
        absl::StrAppend(&words, " ", spelling);
        if (flag.takes_value())
          absl::StrAppend(&cases, "    ", command.name, ":", spelling,
                          ") words='", choices, "' ;;\n");
      }
    }
    absl::StrAppend(&cases, "    ", command.name,
                    ":*) [[ $word == -* ]] && words='", words, "' ;;\n");
  }
  return absl::StrReplaceAll(R"sh(_lodestone() {
  local word=${COMP_WORDS[COMP_CWORD]} command='' words='' i
  for ((i = COMP_CWORD - 1; i > 0; i--)); do
    case ${COMP_WORDS[i]} in @ANY) command=${COMP_WORDS[i]} ;; esac
  done
  case $command:${COMP_WORDS[COMP_CWORD - 1]} in
@CASES    *) words='@NAMES' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _lodestone lodestone
)sh",
                             {{"@ANY", absl::StrJoin(names, " | ")},
                              {"@CASES", cases},
                              {"@NAMES", absl::StrJoin(names, " ")}});
}

std::string ForFish(const std::vector<Command>& commands) {
  const auto quoted = [](absl::string_view text) {
    return absl::StrCat(
        "'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  };
  std::string script;
  for (const Command& command : commands) {
    absl::StrAppend(&script,
                    "complete -c lodestone -n __fish_use_subcommand -f -a ",
                    command.name, " -d ", quoted(command.summary), "\n");
    for (const Flag& flag : command.flags) {
      if (SpellingsOf(flag).empty() && flag.choices.empty()) continue;
      absl::StrAppend(&script,
                      "complete -c lodestone -n '__fish_seen_subcommand_from ",
                      command.name, "'");
      for (const std::string& spelling : SpellingsOf(flag))
        absl::StrAppend(&script, spelling.starts_with("--") ? " -l " : " -s ",
                        spelling.substr(spelling.find_first_not_of('-')));
      if (flag.takes_value())
        absl::StrAppend(&script, flag.choices.empty()
                                     ? " -r"
                                     : " -x -a " + quoted(absl::StrJoin(
                                                       flag.choices, " ")));
      absl::StrAppend(&script, " -d ", quoted(flag.help), "\n");
    }
  }
  return script;
}

}  // namespace

Command CompletionCommand(const std::vector<Command>& commands) {
  const auto shell = std::make_shared<std::string>();
  return {
      .name = "completion",
      .summary = "Print a script that completes commands and flags in a shell",
      .footer =
          "Examples:\n"
          "  source <(lodestone completion bash)\n"
          "  lodestone completion fish | source",
      .flags = {{.names = "SHELL",
                 .target = shell.get(),
                 .help = "The shell",
                 .choices = {"bash", "zsh", "fish"},
                 .required = true}},
      .run =
          [shell, &commands] {
            if (*shell == "zsh")
              std::cout << "autoload -U +X bashcompinit && bashcompinit\n";
            std::cout << (*shell == "fish" ? ForFish(commands)
                                           : ForBash(commands));
            return ExitCode::kOk;
          },
  };
}

}  // namespace lodestone
