#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/environment.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "compose/compose.h"
#include "model/labels.h"

namespace lodestone {
namespace {

struct ConvertFlags {
  std::string file;
  std::string rancher_file;
  ComposeOptions options;
};

absl::StatusOr<ComposeFile> Load(const std::string& path) {
  ComposeFile file{.name = path == "-" ? "standard input" : path};
  RETURN_IF_ERROR(ReadTextFile(path, [&](absl::string_view text) {
    file.text = std::string(text);
    return absl::OkStatus();
  }));
  return file;
}

// Empty if there is none.
std::string RancherFileBeside(const std::string& path) {
  if (path == "-") return "";
  for (const char* name : {"rancher-compose.yml", "rancher-compose.yaml"}) {
    const auto sibling = std::filesystem::path(path).replace_filename(name);
    std::error_code ignored;
    if (std::filesystem::exists(sibling, ignored)) return sibling.string();
  }
  return "";
}

absl::Status CheckNames(const ComposeOptions& options) {
  if (!options.ns.empty() && !IsDnsLabel(options.ns)) {
    return Invalid("--namespace: ", Quoted(options.ns),
                   " is not up to 63 lower-case letters, digits and dashes");
  }
  if (!IsDnsSubdomain(options.scheduler_name)) {
    return Invalid("--scheduler-name: ", Quoted(options.scheduler_name),
                   " is not a DNS name in lower case");
  }
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> Convert(ConvertFlags flags) {
  RETURN_IF_ERROR(CheckNames(flags.options));
  flags.options.variables = EnvironmentVariables();
  ASSIGN_OR_RETURN(const ComposeFile docker, Load(flags.file));
  if (flags.rancher_file.empty())
    flags.rancher_file = RancherFileBeside(flags.file);
  ComposeFile rancher;
  if (!flags.rancher_file.empty()) {
    ASSIGN_OR_RETURN(rancher, Load(flags.rancher_file));
  }

  ASSIGN_OR_RETURN(const ConvertedStack stack,
                   ConvertCompose(docker, rancher, flags.options));
  if (!(std::cout << PrintableLines(stack.manifests) << std::flush)) {
    return absl::UnavailableError("cannot write to standard output");
  }
  for (const std::string& note : stack.notes) {
    std::cerr << Printable(note) << '\n';
  }
  return ExitCode::kOk;
}

}  // namespace

Command ConvertCommand() {
  const auto flags = std::make_shared<ConvertFlags>();
  return {
      .name = "convert",
      .summary = "Print a Rancher 1.6 compose file as Kubernetes workloads",
      .footer =
          "Whatever is not carried over is listed on standard error.\n\n"
          "Example:\n"
          "  lodestone convert shop/docker-compose.yml -n shop | kubectl apply "
          "-f -",
      .flags =
          {{.names = "FILE",
            .target = &flags->file,
            .help =
                "A docker-compose.yml of format 1 or 2; - is standard input",
            .required = true},
           {.names = "--rancher-file",
            .target = &flags->rancher_file,
            .argument = "FILE",
            .help = "Where scales come from (default: rancher-compose.yml "
                    "beside FILE)"},
           {.names = "-n,--namespace",
            .target = &flags->options.ns,
            .argument = "NAME",
            .help = "The namespace, which rules know as the stack (default: "
                    "left to kubectl)"},
           {.names = "--scheduler-name",
            .target = &flags->options.scheduler_name,
            .argument = "NAME",
            .help = "The scheduler that calls Lodestone"}},
      .run = [flags] { return Convert(*flags); },
  };
}

}  // namespace lodestone
