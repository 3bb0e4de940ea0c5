#include <iostream>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"

namespace lodestone {

Command ReadyCommand() {
  const auto url = std::make_shared<std::string>("localhost:8888");
  return {
      .name = "ready",
      .summary = "Check that a running Lodestone is ready",
      .footer =
          "Exits with 2, and says why, if it is not. `helm test` runs this.",
      .flags = {{"--server", url.get(), "URL",
                 "Its --http or --health address"}},
      .run = [url]() -> absl::StatusOr<ExitCode> {
        ASSIGN_OR_RETURN(Remote remote,
                         Remote::Open({.url = *url}, absl::Seconds(30)));
        RETURN_IF_ERROR(remote.CheckReady());
        std::cout << "Lodestone is ready.\n";
        return ExitCode::kOk;
      },
  };
}

}  // namespace lodestone
